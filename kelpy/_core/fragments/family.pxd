# A family of classes: distinct subsets of a context's members, each in ascending order and with a weight.

from libc.string cimport memset

from kelpy._core.support.int_map cimport EMPTY_BYTE, spread
from kelpy._core.support.runtime cimport Arena, i32, i64, reserve, u64

cdef enum:
    FEWEST_SLOTS = 8
    HALF_WORD = 32  # bits


cdef struct Class:
    i64 start  # of its members
    i32 size
    unsigned int tag  # a hash of its members
    double weight


cdef struct Family:  # it starts as zeros
    Class* classes
    i32 n_classes
    i32* members  # of all the classes, end to end
    i64 n_entries
    i32* slots  # a hash table of the classes; -1 where a slot is empty
    i64 n_slots  # a power of two; 0 until the first merge, which many families never see


cdef inline void family_clear(Family* family) noexcept nogil:
    family.n_classes = 0
    family.n_entries = 0
    family.n_slots = 0


cdef inline i32* family_append(Family* family, Arena arena, i32 size, double weight) except NULL nogil:
    """Add a class that is known to be new, and return the room for its members. No merge will find it."""
    family.classes = <Class*>reserve(arena, family.classes, family.n_classes + 1, sizeof(Class))
    family.members = <i32*>reserve(arena, family.members, family.n_entries + size, sizeof(i32))
    family.classes[family.n_classes] = Class(start=family.n_entries, size=size, tag=0, weight=weight)
    family.n_classes += 1
    family.n_entries += size
    return family.members + family.n_entries - size


cdef inline int family_merge(
    Family* family, Arena arena, const i32* members, i32 size, double weight
) except -1 nogil:
    """Add the weight to the class with these members, which is made if it is new."""
    if 2 * <i64>family.n_classes >= family.n_slots:
        family_rehash(family, arena)
    cdef unsigned int tag = tag_of(members, size)
    cdef i64 at = tag & (family.n_slots - 1)
    cdef Class* known
    while family.slots[at] >= 0:
        known = family.classes + family.slots[at]
        if known.tag == tag and known.size == size and are_equal(family.members + known.start, members, size):
            known.weight += weight
            return 0
        at = (at + 1) & (family.n_slots - 1)
    family.slots[at] = family.n_classes
    cdef i32* room = family_append(family, arena, size, weight)
    cdef i32 k
    for k in range(size):
        room[k] = members[k]
    family.classes[family.n_classes - 1].tag = tag
    return 0


cdef inline int family_rehash(Family* family, Arena arena) except -1 nogil:
    family.n_slots = FEWEST_SLOTS
    while family.n_slots < 4 * <i64>family.n_classes:
        family.n_slots *= 2
    family.slots = <i32*>reserve(arena, family.slots, family.n_slots, sizeof(i32))
    memset(family.slots, EMPTY_BYTE, family.n_slots * sizeof(i32))
    cdef i64 at
    cdef i32 k
    for k in range(family.n_classes):
        at = family.classes[k].tag & (family.n_slots - 1)
        while family.slots[at] >= 0:
            at = (at + 1) & (family.n_slots - 1)
        family.slots[at] = k
    return 0


cdef inline unsigned int tag_of(const i32* members, i32 size) noexcept nogil:
    """A sum over the members, so that their multiplications overlap."""
    cdef u64 mixed, total = 0
    cdef i32 k
    for k in range(size):
        mixed = spread(members[k] + 1)
        total += mixed ^ (mixed >> HALF_WORD)
    return spread(total) >> HALF_WORD


cdef inline bint are_equal(const i32* ours, const i32* theirs, i32 size) noexcept nogil:
    cdef i32 k
    for k in range(size):
        if ours[k] != theirs[k]:
            return False
    return True
