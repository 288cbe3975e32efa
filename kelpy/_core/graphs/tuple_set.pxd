# The distinct tuples that one thread has found, and how several threads agree on numbers for theirs.
#
# Each set deals its tuples into *shards* by their hashes. Equal tuples land in the same shard of every set,
# so one thread can merge that shard of all the sets while others merge the rest. A hash only says where to
# look: two tuples are equal if all their words are.

from libc.string cimport memmove, memset

from kelpy._core.support.int_map cimport EMPTY_BYTE, spread
from kelpy._core.support.runtime cimport LOOKUP_STEPS, Arena, i32, i64, prefetch, reserve, spend, u64

cdef enum:
    # What stands for a tuple's number until it has one.
    LOCAL = -1  # it needs none, unless another set has it too
    WANTED = -2

    TAG_BITS = 32
    BATCH = 32  # drafts that are hashed before any is looked up, so that their cache misses overlap
    ROOMY_TABLE = 1 << 14  # slots. A smaller one is left emptier, as its searches then mispredict less
    CACHE_LINE = 64  # bytes


cdef struct Tagged:
    unsigned int tag  # the top half of the tuple's hash
    i32 index  # of the tuple in its set, or -1 in an empty slot


cdef struct Draft:
    # A tuple that is not looked up yet.
    i64 length
    unsigned int tag


cdef struct Dealt:
    unsigned int tag
    i32 index
    i32 number  # within its shard


cdef struct TupleSet:
    i32 size
    i32* words  # the tuples, end to end
    i64* starts
    unsigned int* tags
    i32* numbers  # that all the sets agree on

    Tagged* slots  # a hash table, while tuples are added
    i64 mask

    i32 n_shards
    Dealt* dealt  # the tuples that have no number yet, shard after shard
    i32* shard_starts


cdef struct First:
    # Where a merge first met a tuple.
    Dealt* tuple  # or NULL in an empty slot
    unsigned int tag
    i32 owner  # the set's place


cdef inline i64 mask_for(i64 n_tuples) noexcept nogil:
    """The size, less one, of a table that they leave at least half empty."""
    cdef i64 size = 2
    while size < 2 * n_tuples:
        size *= 2
    return (2 * size if size < ROOMY_TABLE else size) - 1


cdef inline int open_set(TupleSet* tuples, Arena arena, i64 most_tuples, i64 most_words) except -1 nogil:
    """Empty it, and make room."""
    tuples.size = 0
    tuples.n_shards = 0
    tuples.words = <i32*>reserve(arena, tuples.words, most_words, sizeof(i32))
    tuples.starts = <i64*>reserve(arena, tuples.starts, most_tuples + 1, sizeof(i64))
    tuples.starts[0] = 0
    tuples.tags = <unsigned int*>reserve(arena, tuples.tags, most_tuples, sizeof(unsigned int))
    tuples.numbers = <i32*>reserve(arena, tuples.numbers, most_tuples, sizeof(i32))
    tuples.mask = mask_for(most_tuples)
    tuples.slots = <Tagged*>arena.take(tuples.mask + 1, sizeof(Tagged))
    memset(tuples.slots, EMPTY_BYTE, (tuples.mask + 1) * sizeof(Tagged))
    return 0


cdef inline i32* end_of(TupleSet* tuples) noexcept nogil:
    """Where the next drafts are written, end to end."""
    return tuples.words + tuples.starts[tuples.size]


cdef inline u64 mix(u64 mixed, u64 word) noexcept nogil:
    """The hash of a tuple with one more word. The top bits are the best, so they are turned down to it."""
    return spread((mixed << TAG_BITS | mixed >> TAG_BITS) ^ word)


cdef inline Draft drafted(const TupleSet* tuples, i64 length, u64 mixed) noexcept nogil:
    cdef unsigned int tag = mix(mixed, length) >> TAG_BITS
    prefetch(tuples.slots + (tag & tuples.mask))
    return Draft(length=length, tag=tag)


cdef inline void add_drafts(TupleSet* tuples, const Draft* drafts, i64 n, i32* indices) noexcept nogil:
    """Give each draft its tuple's index, which is new if the tuple is."""
    cdef const i32* words = end_of(tuples)
    cdef Tagged* slot
    cdef i64 k
    for k in range(n):
        slot = find_slot(tuples, words, drafts[k])
        if slot.index < 0:
            slot[0] = Tagged(tag=drafts[k].tag, index=tuples.size)
            memmove(end_of(tuples), words, drafts[k].length * sizeof(i32))
            tuples.tags[tuples.size] = drafts[k].tag
            tuples.starts[tuples.size + 1] = tuples.starts[tuples.size] + drafts[k].length
            tuples.size += 1
        indices[k] = slot.index
        words += drafts[k].length


cdef inline Tagged* find_slot(const TupleSet* tuples, const i32* words, Draft draft) noexcept nogil:
    """The tuple's slot, or the empty one where it belongs."""
    cdef i64 at = draft.tag & tuples.mask
    while tuples.slots[at].index >= 0:
        if tuples.slots[at].tag == draft.tag and has_at(tuples, tuples.slots[at].index, words, draft.length):
            break
        at = (at + 1) & tuples.mask
    return tuples.slots + at


cdef inline bint has_at(const TupleSet* tuples, i32 index, const i32* words, i64 length) noexcept nogil:
    cdef const i32* stored = tuples.words + tuples.starts[index]
    cdef i64 k
    if tuples.starts[index + 1] - tuples.starts[index] != length:
        return False
    for k in range(length):
        if stored[k] != words[k]:
            return False
    return True


cdef inline void close_set(TupleSet* tuples, Arena arena) noexcept nogil:
    """Drop the hash table, so that the next set can have its memory while that is in the cache."""
    arena.release(tuples.slots)
    tuples.slots = NULL


cdef inline i64 shard_of(unsigned int tag, i32 n_shards) noexcept nogil:
    return (<u64>tag * n_shards) >> TAG_BITS


cdef inline int deal(TupleSet* tuples, Arena arena, i32 n_shards) except -1 nogil:
    """Sort the tuples that have no number into shards."""
    tuples.dealt = <Dealt*>reserve(arena, tuples.dealt, tuples.size, sizeof(Dealt))
    tuples.shard_starts = <i32*>reserve(arena, tuples.shard_starts, <i64>n_shards + 1, sizeof(i32))
    cdef i32* bounds = tuples.shard_starts  # each is a shard's size, then its end, and at last its start
    cdef i64 k, shard
    memset(bounds, 0, (<i64>n_shards + 1) * sizeof(i32))
    for k in range(tuples.size):
        bounds[shard_of(tuples.tags[k], n_shards)] += tuples.numbers[k] < 0
    for shard in range(n_shards):
        bounds[shard + 1] += bounds[shard]
    for k in range(tuples.size - 1, -1, -1):
        if tuples.numbers[k] < 0:
            shard = shard_of(tuples.tags[k], n_shards)
            bounds[shard] -= 1
            tuples.dealt[bounds[shard]] = Dealt(tag=tuples.tags[k], index=k, number=tuples.numbers[k])
    tuples.n_shards = n_shards
    return 0


cdef inline i32 merge_shard(TupleSet** sets, i64 n_sets, i32 shard, Arena arena) except -1 nogil:
    """Number, from 0, the shard's tuples that are wanted or in several sets. Return how many those are."""
    cdef i64 s, k, n_dealt = 0
    for s in range(n_sets):
        n_dealt += sets[s].shard_starts[shard + 1] - sets[s].shard_starts[shard]
    cdef i64 mask = mask_for(n_dealt)
    cdef First* firsts = <First*>arena.zeros(mask + 1, sizeof(First))
    cdef First* first
    cdef Dealt* dealt
    cdef i32 n_numbers = 0
    for s in range(n_sets):
        if s + 1 < n_sets:
            fetch_shard(sets[s + 1], shard)
        for k in range(sets[s].shard_starts[shard], sets[s].shard_starts[shard + 1]):
            dealt = sets[s].dealt + k
            first = find_first(firsts, mask, sets, sets[s], dealt)
            if first.tuple == NULL:
                first[0] = First(tuple=dealt, tag=dealt.tag, owner=s)
                if dealt.number == LOCAL:
                    continue
            if first.tuple.number < 0:
                first.tuple.number = n_numbers
                n_numbers += 1
            dealt.number = first.tuple.number
        spend(arena, LOOKUP_STEPS * <i64>(sets[s].shard_starts[shard + 1] - sets[s].shard_starts[shard]))
    arena.release(firsts)
    return n_numbers


cdef inline void fetch_shard(const TupleSet* tuples, i32 shard) noexcept nogil:
    """Its stretch is too short for the processor to read ahead by itself."""
    cdef i64 k = tuples.shard_starts[shard]
    while k < tuples.shard_starts[shard + 1]:
        prefetch(tuples.dealt + k)
        k += CACHE_LINE // sizeof(Dealt)


cdef inline First* find_first(
    First* firsts, i64 mask, TupleSet** sets, const TupleSet* owner, const Dealt* dealt
) noexcept nogil:
    """The tuple's slot, or the empty one where it belongs."""
    cdef const i64* bounds = owner.starts + dealt.index
    cdef i64 at = dealt.tag & mask
    cdef First* first = firsts + at
    while first.tuple != NULL:
        if first.tag == dealt.tag:
            if has_at(sets[first.owner], first.tuple.index, owner.words + bounds[0], bounds[1] - bounds[0]):
                break
        at = (at + 1) & mask
        first = firsts + at
    return first


cdef inline void collect_numbers(TupleSet* tuples, const i64* first_numbers) noexcept nogil:
    """Take the numbers from the merged shards, each of which continues from its item of `first_numbers`."""
    cdef const Dealt* dealt
    cdef i64 shard, k
    for shard in range(tuples.n_shards):
        for k in range(tuples.shard_starts[shard], tuples.shard_starts[shard + 1]):
            dealt = tuples.dealt + k
            tuples.numbers[dealt.index] = LOCAL if dealt.number < 0 else first_numbers[shard] + dealt.number
