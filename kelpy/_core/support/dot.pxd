from kelpy._core.support.runtime cimport i64


cdef inline double dot(const double* x, const double* y, i64 n) noexcept nogil:
    """Four running sums, since a compiler may not reorder one."""
    cdef double a = 0, b = 0, c = 0, d = 0
    cdef i64 k
    for k in range(0, n - 3, 4):
        a += x[k] * y[k]
        b += x[k + 1] * y[k + 1]
        c += x[k + 2] * y[k + 2]
        d += x[k + 3] * y[k + 3]
    for k in range(n - n % 4, n):
        a += x[k] * y[k]
    return (a + b) + (c + d)
