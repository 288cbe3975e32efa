from kelpy._core.parsers.label_table cimport LabelTable
from kelpy._core.support.runtime cimport i64


cdef list parse_part(bytes data, i64 start, i64 end, LabelTable shared)
