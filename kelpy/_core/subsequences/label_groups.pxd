# Sorts subtrees into groups by label, each distinct one once. Groups and members keep their order of arrival.

from kelpy._core.support.int_map cimport IntMap, map_add, map_find, map_reset
from kelpy._core.support.runtime cimport Arena, i32, reserve


cdef struct Member:
    i32 subtree
    i32 group
    i32 rank  # in its group


cdef struct Group:
    i32 size
    i32 n_training  # its first members
    i32 start  # in `ordered`


cdef struct Groups:
    # It must be all zeros before the first groups_reset.
    IntMap labels  # numbers the groups
    IntMap subtrees  # numbers the members
    Group* groups
    Member* members
    i32* ordered  # the members' subtrees, group after group


cdef inline int groups_reset(Groups* self, Arena arena) except -1 nogil:
    map_reset(&self.labels, arena, 0)
    return map_reset(&self.subtrees, arena, 0)


cdef inline int groups_add(
    Groups* self, Arena arena, i32 subtree, i32 label, bint is_training
) except -1 nogil:
    """The training subtrees come first. Any other joins only a group that they have started."""
    cdef i32 n_groups = self.labels.size, n_members = self.subtrees.size
    cdef i32 group = map_add(&self.labels, arena, label) if is_training else map_find(&self.labels, label)
    if group < 0 or map_add(&self.subtrees, arena, subtree) < n_members:
        return 0
    if group == n_groups:
        self.groups = <Group*>reserve(arena, self.groups, n_groups + 1, sizeof(Group))
        self.groups[group] = Group(0, 0, 0)
    self.members = <Member*>reserve(arena, self.members, n_members + 1, sizeof(Member))
    self.members[n_members] = Member(subtree, group, self.groups[group].size)
    self.groups[group].size += 1
    if is_training:
        self.groups[group].n_training += 1
    return 0


cdef inline int groups_arrange(Groups* self, Arena arena) except -1 nogil:
    """Set `ordered`, and where each group starts in it."""
    cdef i32 k, start = 0
    for k in range(self.labels.size):
        self.groups[k].start = start
        start += self.groups[k].size
    self.ordered = <i32*>reserve(arena, self.ordered, self.subtrees.size, sizeof(i32))
    for k in range(self.subtrees.size):
        self.ordered[place_of(self, self.members + k)] = self.members[k].subtree
    return 0


cdef inline const Member* member_of(const Groups* self, i32 subtree) noexcept nogil:
    """Or NULL, if it is in no group."""
    cdef i32 number = map_find(&self.subtrees, subtree)
    return NULL if number < 0 else self.members + number


cdef inline i32 place_of(const Groups* self, const Member* member) noexcept nogil:
    return self.groups[member.group].start + member.rank
