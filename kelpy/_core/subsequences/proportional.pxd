# Sparse vectors, merged into classes where their training parts are proportional.
#
# A vector is sₖ t on the training indices, where t's largest value is 1, and any qₖ on the passengers'
# indices, which come after those. With w = √(Σ sₖ²), one vector stands for the class:
#
#     w t on the training indices        Σ sₖ qₖ / w on the passengers'
#
# That keeps every product of a training entry with another entry. A missed merge costs only time.

from libc.float cimport DBL_EPSILON, DBL_MIN
from libc.math cimport fabs, hypot
from libc.string cimport memcpy

from kelpy._core.support.budget cimport Meter, charge, check_count
from kelpy._core.support.int_map cimport IntMap, map_add, map_reset
from kelpy._core.support.runtime cimport i32, i64, reserve, u64

cdef enum:
    ULPS = 64  # by which rounding may set two proportional vectors apart
    UNHASHED_BITS = 20  # of a value: enough that rounding seldom reaches the others
    VECTOR_STEPS = 35
    CLASS_STEPS = 120
    ENTRY_STEPS = 6
    PASSENGER_STEPS = 8
    MOST_CACHED = 20_000  # classes. Among more, finding one misses the cache
    MISS_STEPS = 200


cdef struct Entry:
    i32 index
    double value


cdef struct Vector:
    Entry* entries
    i64 size


cdef struct Class:
    i64 start  # of t in the pool
    i64 newest  # of its segments, or -1
    double weight  # w
    i32 size  # of t
    i32 name  # of its first vector


cdef struct Segment:
    # Σ sₖ qₖ for some of a class's vectors, whose passengers have the same indices.
    i64 start  # in the pool
    i64 size
    i64 older  # or -1


cdef struct Classes:
    # It must be all zeros before the first classes_reset.
    i32 first_passenger
    IntMap numbers  # of the classes, by hash. Its size is their count
    Class* classes
    Segment* segments
    i64 n_segments
    Entry* pool
    i64 n_pooled
    Entry* gathered
    IntMap places  # of the passengers in `gathered`


cdef inline int classes_reset(Classes* self, Meter meter, i32 first_passenger) except -1 nogil:
    self.first_passenger = first_passenger
    self.n_segments = 0
    self.n_pooled = 0
    return map_reset(&self.numbers, meter.arena, 0)


cdef inline int classes_add(Classes* self, Meter meter, Vector vector, i32 name) except -1 nogil:
    """Return whether the vector starts a class. Its indices ascend, and no training value is negative."""
    cdef const Entry* entries = vector.entries
    cdef double scale = 0, total = 0
    cdef i32 size = 0
    while size < vector.size and entries[size].index < self.first_passenger:
        scale = max(scale, entries[size].value)
        total += entries[size].value
        size += 1
    charge(meter, VECTOR_STEPS + ENTRY_STEPS * vector.size)
    if total < DBL_MIN:  # it has underflowed. The total, unlike the scale, shows a NaN
        return False

    self.pool = <Entry*>reserve(meter.arena, self.pool, self.n_pooled + vector.size, sizeof(Entry))
    cdef Entry* shape = self.pool + self.n_pooled
    cdef double inverse = 1 / scale
    cdef i32 k, n_before = self.numbers.size
    for k in range(size):
        shape[k] = Entry(entries[k].index, entries[k].value * inverse)
    cdef i32 number = number_of(self, meter, shape, size)
    if number == n_before:
        charge(meter, CLASS_STEPS)
        check_count(number)
        self.classes = <Class*>reserve(meter.arena, self.classes, number + 1, sizeof(Class))
        self.classes[number] = Class(self.n_pooled, -1, scale, size, name)
        self.n_pooled += size
    else:
        self.classes[number].weight = hypot(self.classes[number].weight, scale)
    if size < vector.size:
        add_passengers(self, meter, self.classes + number, entries + size, vector.size - size, scale)
    return number == n_before


cdef inline i32 number_of(Classes* self, Meter meter, const Entry* shape, i32 size) except -1 nogil:
    """The number of the class with this t, which is the next free one if there is none."""
    cdef u64 bits = 0, mixed = 0
    cdef i32 k, number, n_before = self.numbers.size
    for k in range(size):
        memcpy(&bits, &shape[k].value, sizeof(double))
        bits = (bits + (1 << (UNHASHED_BITS - 1))) >> UNHASHED_BITS
        mixed = ((mixed << 23 | mixed >> 41) + (bits ^ <u64>shape[k].index << 32)) * 0x9E3779B97F4A7C15ULL
    cdef i64 key = mixed >> 2
    if n_before > MOST_CACHED:
        charge(meter, MISS_STEPS)
    while True:
        number = map_add(&self.numbers, meter.arena, key)
        if number == n_before:
            return number
        if self.classes[number].size == size and agree(self.pool + self.classes[number].start, shape, size):
            return number
        charge(meter, VECTOR_STEPS + size)
        key += 1


cdef inline bint agree(const Entry* ours, const Entry* theirs, i32 size) noexcept nogil:
    cdef i32 k
    for k in range(size):
        if ours[k].index != theirs[k].index:
            return False
        if fabs(ours[k].value - theirs[k].value) > <double>ULPS * DBL_EPSILON * ours[k].value:
            return False
    return True


cdef inline int add_passengers(
    Classes* self, Meter meter, Class* found, const Entry* entries, i64 size, double scale
) except -1 nogil:
    """The pool must have room for them."""
    cdef i64 k
    if found.newest < 0 or not has_indices(self, self.segments[found.newest], entries, size):
        charge(meter, VECTOR_STEPS + PASSENGER_STEPS * size)
        self.segments = <Segment*>reserve(meter.arena, self.segments, self.n_segments + 1, sizeof(Segment))
        self.segments[self.n_segments] = Segment(self.n_pooled, size, found.newest)
        found.newest = self.n_segments
        self.n_segments += 1
        for k in range(size):
            self.pool[self.n_pooled + k] = Entry(entries[k].index, 0)
        self.n_pooled += size
    cdef Entry* sums = self.pool + self.segments[found.newest].start
    for k in range(size):
        sums[k].value += scale * entries[k].value
    return 0


cdef inline bint has_indices(Classes* self, Segment segment, const Entry* entries, i64 size) noexcept nogil:
    cdef i64 k
    if segment.size != size:
        return False
    for k in range(size):
        if self.pool[segment.start + k].index != entries[k].index:
            return False
    return True


cdef inline int classes_gather(Classes* self, Meter meter, i32 number, Vector* out) except -1 nogil:
    """Point `out` at the class's vector, until the next call. Its passengers come in any order."""
    cdef Class found = self.classes[number]
    cdef i64 k, place, n_listed = 0, segment = found.newest
    while segment >= 0:
        n_listed += self.segments[segment].size
        segment = self.segments[segment].older
    charge(meter, VECTOR_STEPS + ENTRY_STEPS * <i64>found.size + PASSENGER_STEPS * n_listed)
    self.gathered = <Entry*>reserve(meter.arena, self.gathered, found.size + n_listed, sizeof(Entry))
    cdef const Entry* entries = self.pool + found.start
    for k in range(found.size):
        self.gathered[k] = Entry(entries[k].index, entries[k].value * found.weight)
    out[0] = Vector(self.gathered, found.size)
    if n_listed:
        map_reset(&self.places, meter.arena, self.segments[found.newest].size)
    segment = found.newest
    while segment >= 0:
        entries = self.pool + self.segments[segment].start
        for k in range(self.segments[segment].size):
            place = found.size + map_add(&self.places, meter.arena, entries[k].index)
            if place == out.size:
                out.entries[place] = Entry(entries[k].index, 0)
                out.size += 1
            out.entries[place].value += entries[k].value / found.weight
        segment = self.segments[segment].older
    return 0
