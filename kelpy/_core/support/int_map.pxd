# Numbers non-negative 64-bit keys 0, 1, 2, ... in order of arrival: a hash table with linear probing.

from libc.string cimport memset

from kelpy._core.support.runtime cimport Arena, i32, i64, reserve, u64

cdef enum:
    FEWEST_BITS = 4  # 16 slots, so that a small table does not double at once
    EMPTY_BYTE = 0xFF  # an integer of these bytes is -1


cdef struct Slot:
    i64 key  # -1 where the slot is empty
    i32 number  # likewise


cdef struct IntMap:
    Slot* slots  # must be NULL before the first map_reset
    i64 mask  # the number of slots, a power of two, less one
    i32 shift  # takes a hash down to a slot
    i32 size


cdef inline u64 spread(u64 key) noexcept nogil:
    """Fibonacci hashing: the top bits of the result depend on all of the key's."""
    cdef u64 golden = 0x9E3779B97F4A7C15ULL  # 2**64 over the golden ratio
    return key * golden


cdef inline int map_reset(IntMap* table, Arena arena, i64 expected) except -1 nogil:
    """Empty the table. It stays at most half full, and holds `expected` keys before it doubles."""
    cdef i32 bits = FEWEST_BITS
    while (<i64>1 << bits) < 2 * expected:
        bits += 1
    table.slots = <Slot*>reserve(arena, table.slots, <i64>1 << bits, sizeof(Slot))
    table.mask = (<i64>1 << bits) - 1
    table.shift = 64 - bits
    table.size = 0
    memset(table.slots, EMPTY_BYTE, (table.mask + 1) * sizeof(Slot))
    return 0


cdef inline Slot* map_slot(const IntMap* table, i64 key) noexcept nogil:
    """The key's slot, or the empty one where it belongs."""
    cdef i64 at = spread(key) >> table.shift
    while table.slots[at].key != key and table.slots[at].key >= 0:
        at = (at + 1) & table.mask
    return table.slots + at


cdef inline i32 map_find(const IntMap* table, i64 key) noexcept nogil:
    """The key's number, or -1."""
    return map_slot(table, key).number


cdef inline i32 map_add(IntMap* table, Arena arena, i64 key) except -1 nogil:
    """The key's number, which is new if the key is."""
    cdef Slot* slot = map_slot(table, key)
    if slot.key >= 0:
        return slot.number
    slot.key = key
    slot.number = table.size
    table.size += 1
    if 2 * <i64>table.size > table.mask + 1:
        map_double(table, arena)
    return table.size - 1


cdef inline int map_double(IntMap* table, Arena arena) except -1 nogil:
    cdef IntMap old = table[0]
    cdef i64 at
    table.slots = NULL
    map_reset(table, arena, old.mask + 1)
    table.size = old.size
    for at in range(old.mask + 1):
        if old.slots[at].key >= 0:
            map_slot(table, old.slots[at].key)[0] = old.slots[at]
    arena.release(old.slots)
    return 0


cdef inline i64 pair_key(i64 first, i32 second) noexcept nogil:
    return first << 32 | second
