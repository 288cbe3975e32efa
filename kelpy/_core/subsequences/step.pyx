"""The subsequence step: from the features of items, the features of sequences of those items.

An owner x is a sequence of items, and its item j has the value v_c(x, j) for the symbol c. A word u of
symbols has a state, which is a vector over the items, and a feature:

    S_c(x, j) = factor v_c(x, j)        S_uc(x, j) = v_c(x, j) Σ_{i<j} decay^(j−i−1) S_u(x, i)
    φ_u(x) = Σ_j S_u(x, j)              Δ(x, y) = Σ_u φ_u(x) φ_u(y), for min_length ≤ |u| ≤ max_length

Words grow a symbol at a time. Proportional states of one length are merged, and so are proportional
features. A state that only one training owner x has is dropped, and all those leave x one private feature:

    ρ(x) = √(Δ(x, x) − Σ_shared φ(x)²)

The other owners are passengers, which never affect the columns. One that was in a state dropped for x has
(Δ(z, x) − Σ_shared φ(z) φ(x)) / ρ(x) in x's private feature.
"""

cimport cython
from libc.float cimport DBL_EPSILON
from libc.math cimport sqrt
from libc.stdlib cimport qsort
from libc.string cimport memset

from kelpy._core.support.budget cimport charge, check_count
from kelpy._core.subsequences.proportional cimport classes_add, classes_gather, classes_reset
from kelpy._core.subsequences.row_stack cimport row_of
from kelpy._core.support.int_map cimport map_add, map_reset, pair_key
from kelpy._core.support.runtime cimport reserve

cdef enum:
    SEVERAL = -1

cdef enum:
    RUN_STEPS = 300
    OWNER_STEPS = 30
    ITEM_STEPS = 6
    SYMBOL_STEPS = 16
    NOTE_STEPS = 15
    SORT_STEPS = 50
    OUTPUT_STEPS = 70


@cython.final
cdef class Step:
    """Replaces the top of a stack, which has the rows of items, by the rows of their owners.

    Call `begin`; `add_owner` for each, the training ones first, followed by `add_item` for its items; `find`;
    set the value of each of `pairs`; and call `finish`.
    """

    def __cinit__(self, RowStack rows not None, double decay, double factor, i64 min_length, i64 max_length):
        self.rows = rows
        self.meter = rows.meter
        self.decay = decay
        self.factor = factor
        self.min_length = min_length
        self.max_length = max_length

    cdef void begin(self, i64 first_row, i32 first_symbol) noexcept nogil:
        """The items have the stack's rows and columns from these on."""
        self.first_row = first_row
        self.first_symbol = first_symbol
        self.n_owners = 0
        self.n_items = 0
        self.n_pairs = 0

    cdef int add_owner(self, i32 sample, double empty, bint has_rest) except -1 nogil:
        charge(self.meter, OWNER_STEPS)
        check_count(self.n_owners)
        self.owners = <Owner*>reserve(self.meter.arena, self.owners, self.n_owners + 1, sizeof(Owner))
        self.owners[self.n_owners] = Owner(
            sample=sample, has_rest=has_rest, empty=empty, n_shared=0, n_private=0, rest_column=-1, rest=0
        )
        self.n_owners += 1
        return 0

    cdef int add_item(self, i64 row) except -1 nogil:
        """An item with the row -1 has no symbols, and only takes room."""
        cdef Vector symbols = Vector(NULL, 0) if row < 0 else row_of(self.rows, row)
        charge(self.meter, ITEM_STEPS)
        check_count(self.n_items)
        self.items = <Item*>reserve(self.meter.arena, self.items, self.n_items + 1, sizeof(Item))
        self.items[self.n_items] = Item(symbols.entries, symbols.size, self.n_owners - 1)
        self.n_items += 1
        return 0

    cdef int find(self, i32 n_training, i32 label) except -1 nogil:
        """Find the shared features, and the pairs whose Δ the private ones need."""
        cdef i32 k, empty_name = self.rows.push_link(-1, label)
        self.n_training = n_training
        make_scratch(self)
        classes_reset(&self.features, self.meter, n_training)
        map_reset(&self.noted, self.meter.arena, 0)
        if self.min_length == 0:
            add_empty_word(self, empty_name)
        if self.n_items:
            add_words(self, empty_name)
        for k in range(n_training):
            if self.owners[k].has_rest:
                push_pair(self, k, k)
        return 0

    cdef int finish(self) except -1 nogil:
        cdef i32 k
        self.rows.n_rows = self.first_row
        self.rows.n_columns = self.first_symbol
        lay_out_rows(self)
        write_shared(self)
        write_pairs(self)
        cdef i64 n_features = self.features.numbers.size
        self.dense = <double*>reserve(self.meter.arena, self.dense, n_features, sizeof(double))
        memset(self.dense, 0, n_features * sizeof(double))
        for k in range(self.n_owners):
            if self.owners[k].n_private:
                subtract_shared(self, k)
        return 0


# Finding the shared features


cdef int make_scratch(Step self) except -1 nogil:
    cdef i64 n_symbols = self.rows.n_columns - self.first_symbol
    charge(self.meter, RUN_STEPS + SYMBOL_STEPS * n_symbols)
    self.buckets = <Bucket*>reserve(self.meter.arena, self.buckets, n_symbols, sizeof(Bucket))
    self.touched = <i32*>reserve(self.meter.arena, self.touched, n_symbols, sizeof(i32))
    self.reach = <Entry*>reserve(self.meter.arena, self.reach, self.n_items, sizeof(Entry))
    self.totals = <Entry*>reserve(self.meter.arena, self.totals, self.n_owners, sizeof(Entry))
    memset(self.buckets, 0, n_symbols * sizeof(Bucket))
    return 0


cdef int add_empty_word(Step self, i32 name) except -1 nogil:
    cdef i32 k
    if self.n_training == 1:
        for k in range(self.n_owners):
            note(self, k, 0)
    elif self.n_training > 1:
        for k in range(self.n_owners):
            self.totals[k] = Entry(k, self.owners[k].empty)
        classes_add(&self.features, self.meter, Vector(self.totals, self.n_owners), name)
    return 0


cdef int add_words(Step self, i32 empty_name) except -1 nogil:
    cdef i32 k, name, n_own, n_training_items = 0
    cdef i64 length = 1
    cdef Vector state
    for k in range(self.n_items):
        self.reach[k] = Entry(k, self.factor)
        if self.items[k].owner < self.n_training:
            n_training_items += 1
    classes_reset(&self.longer, self.meter, n_training_items)
    extend(self, Vector(self.reach, self.n_items), empty_name, length)
    while self.longer.numbers.size:
        self.states, self.longer = self.longer, self.states
        classes_reset(&self.longer, self.meter, n_training_items)
        for k in range(self.states.numbers.size):
            name = self.states.classes[k].name
            n_own = self.states.classes[k].size
            classes_gather(&self.states, self.meter, k, &state)
            sort(self, Vector(state.entries + n_own, state.size - n_own))
            if length >= self.min_length:
                emit(self, state, name)
            extend(self, reach_of(self, state), name, length + 1)
        length += 1
    return 0


cdef int by_index(const void* a, const void* b) noexcept nogil:
    return (<const Entry*>a).index - (<const Entry*>b).index


cdef int sort(Step self, Vector vector) except -1 nogil:
    cdef i64 k
    for k in range(1, vector.size):
        if vector.entries[k - 1].index > vector.entries[k].index:
            charge(self.meter, SORT_STEPS * vector.size)
            qsort(vector.entries, vector.size, sizeof(Entry), by_index)
            break
    return 0


cdef int emit(Step self, Vector state, i32 name) except -1 nogil:
    """Add the state's feature, and return whether it is a new one."""
    cdef i64 k, size = 0
    cdef i32 owner
    for k in range(state.size):
        owner = self.items[state.entries[k].index].owner
        if size == 0 or self.totals[size - 1].index != owner:
            self.totals[size] = Entry(owner, 0)
            size += 1
        self.totals[size - 1].value += state.entries[k].value
    return classes_add(&self.features, self.meter, Vector(self.totals, size), name)


cdef Vector reach_of(Step self, Vector state) noexcept nogil:
    """Σ_{i<j} decay^(j−i−1) S(x, i), for each item j that comes after one of the state's."""
    cdef i64 k = 0, size = 0
    cdef i32 item, owner
    cdef double running
    while k < state.size:
        item = state.entries[k].index
        owner = self.items[item].owner
        running = 0
        while True:
            running *= self.decay
            while k < state.size and state.entries[k].index == item:
                running += state.entries[k].value
                k += 1
            item += 1
            if item == self.n_items or self.items[item].owner != owner:
                break
            self.reach[size] = Entry(item, running)
            size += 1
    return Vector(self.reach, size)


cdef int extend(Step self, Vector reach, i32 name, i64 length) except -1 nogil:
    """Extend one state by every symbol, into words of this length."""
    cdef i32 k, symbol, is_new, n_touched = fill_buckets(self, reach)
    cdef Bucket* bucket
    cdef Vector state
    for k in range(n_touched):
        symbol = self.touched[k]
        bucket = self.buckets + symbol
        state = Vector(self.extended + bucket.end - bucket.size, bucket.size)
        bucket.size = 0
        if bucket.owner != SEVERAL:
            drop(self, state, bucket.owner)
            continue
        if length < self.max_length:
            is_new = classes_add(&self.longer, self.meter, state, self.rows.n_links)
        else:
            is_new = emit(self, state, self.rows.n_links)
        if is_new:
            self.rows.push_link(name, self.rows.names[self.first_symbol + symbol])
    return 0


cdef i32 fill_buckets(Step self, Vector reach) except -1 nogil:
    """Sort the extensions by symbol. List the training owners' symbols in `touched`, and count them."""
    cdef i64 k, end = 0, n_entries = 0
    cdef i32 s, symbol, n_touched = 0, first_symbol = self.first_symbol
    cdef Bucket* bucket
    cdef Item item
    for k in range(reach.size):
        n_entries += self.items[reach.entries[k].index].n_symbols
    charge(self.meter, ITEM_STEPS * reach.size + SYMBOL_STEPS * n_entries)
    self.extended = <Entry*>reserve(self.meter.arena, self.extended, n_entries, sizeof(Entry))

    for k in range(reach.size):
        item = self.items[reach.entries[k].index]
        for s in range(item.n_symbols):
            symbol = item.symbols[s].index - first_symbol
            bucket = self.buckets + symbol
            if bucket.size:
                bucket.size += 1
                if item.owner != bucket.owner and item.owner < self.n_training:
                    bucket.owner = SEVERAL
            elif item.owner < self.n_training:
                bucket.size = 1
                bucket.owner = item.owner
                self.touched[n_touched] = symbol
                n_touched += 1
    for s in range(n_touched):
        self.buckets[self.touched[s]].end = end
        end += self.buckets[self.touched[s]].size
    for k in range(reach.size):
        item = self.items[reach.entries[k].index]
        for s in range(item.n_symbols):
            bucket = self.buckets + (item.symbols[s].index - first_symbol)
            if bucket.size:
                self.extended[bucket.end] = Entry(
                    reach.entries[k].index, reach.entries[k].value * item.symbols[s].value
                )
                bucket.end += 1
    return n_touched


cdef inline int drop(Step self, Vector state, i32 training_owner) except -1 nogil:
    cdef i64 k
    for k in range(state.size):
        note(self, self.items[state.entries[k].index].owner, training_owner)
    return 0


cdef inline int note(Step self, i32 owner, i32 training_owner) except -1 nogil:
    """The two have something in common that no shared feature holds."""
    if owner == training_owner:
        self.owners[owner].has_rest = True
        return 0
    charge(self.meter, NOTE_STEPS)
    if map_add(&self.noted, self.meter.arena, pair_key(owner, training_owner)) == self.n_pairs:
        push_pair(self, owner, training_owner)
    return 0


cdef int push_pair(Step self, i32 owner, i32 training_owner) except -1 nogil:
    charge(self.meter, OUTPUT_STEPS)
    check_count(self.n_pairs)
    self.pairs = <Pair*>reserve(self.meter.arena, self.pairs, self.n_pairs + 1, sizeof(Pair))
    self.pairs[self.n_pairs] = Pair(owner, training_owner, 0)
    self.n_pairs += 1
    return 0


# Writing the rows


cdef int lay_out_rows(Step self) except -1 nogil:
    """Push the columns, and for each owner a row of the right size."""
    cdef i64 k, e
    cdef Vector feature
    cdef Pair pair
    cdef Owner* owner
    for k in range(self.features.numbers.size):
        self.rows.push_column(self.features.classes[k].name)
        classes_gather(&self.features, self.meter, k, &feature)
        charge(self.meter, OUTPUT_STEPS * feature.size)
        for e in range(feature.size):
            self.owners[feature.entries[e].index].n_shared += 1
    for k in range(self.n_pairs):
        pair = self.pairs[k]
        if pair.owner == pair.training_owner and least_rest(pair.value) != 0:
            owner = self.owners + pair.owner
            owner.rest_column = self.rows.push_column(~owner.sample)
    for k in range(self.n_pairs):
        if self.owners[self.pairs[k].training_owner].rest_column >= 0:
            self.owners[self.pairs[k].owner].n_private += 1
    for k in range(self.n_owners):
        owner = self.owners + k
        self.rows.push_row(owner.n_shared + owner.n_private)
        # They are counted again as they are written.
        owner.n_shared = 0
        owner.n_private = 0
    return 0


cdef inline double least_rest(double own_value) noexcept nogil:
    """ρ² stays above 0 where rounding hides it, as passengers divide by ρ."""
    return DBL_EPSILON * own_value


cdef inline Entry* entries_of(Step self, i32 owner) noexcept nogil:
    return row_of(self.rows, self.first_row + owner).entries


cdef int write_shared(Step self) except -1 nogil:
    cdef i32 k, e, owner
    cdef Vector feature
    for k in range(self.features.numbers.size):
        classes_gather(&self.features, self.meter, k, &feature)
        for e in range(feature.size):
            owner = feature.entries[e].index
            entries_of(self, owner)[self.owners[owner].n_shared] = Entry(
                self.first_symbol + k, feature.entries[e].value
            )
            self.owners[owner].n_shared += 1
    return 0


cdef void write_pairs(Step self) noexcept nogil:
    """For now, a private entry holds the training owner and Δ."""
    cdef i32 k
    cdef Pair pair
    cdef Owner* owner
    for k in range(self.n_pairs):
        pair = self.pairs[k]
        owner = self.owners + pair.owner
        if self.owners[pair.training_owner].rest_column >= 0:
            entries_of(self, pair.owner)[owner.n_shared + owner.n_private] = Entry(
                pair.training_owner, pair.value
            )
            owner.n_private += 1


cdef int subtract_shared(Step self, i32 number) except -1 nogil:
    """Give an owner's private entries their columns and values. The training owners must go first."""
    cdef Owner owner = self.owners[number]
    cdef Owner* other
    cdef Entry* ours = entries_of(self, number)
    cdef const Entry* theirs
    cdef double shared, rest
    cdef i64 k, e
    for e in range(owner.n_shared):
        self.dense[ours[e].index - self.first_symbol] = ours[e].value
    for k in range(owner.n_shared, owner.n_shared + owner.n_private):
        other = self.owners + ours[k].index
        theirs = entries_of(self, ours[k].index)
        charge(self.meter, OUTPUT_STEPS + 2 * other.n_shared)
        shared = 0
        for e in range(other.n_shared):
            shared += self.dense[theirs[e].index - self.first_symbol] * theirs[e].value
        rest = ours[k].value - shared
        if number < self.n_training:
            if rest < least_rest(ours[k].value):  # a NaN must stay
                rest = least_rest(ours[k].value)
            other.rest = sqrt(rest)
        ours[k] = Entry(other.rest_column, rest / other.rest)
    for e in range(owner.n_shared):
        self.dense[ours[e].index - self.first_symbol] = 0
    return 0
