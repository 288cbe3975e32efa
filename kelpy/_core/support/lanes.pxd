# Four doubles that move together: one AVX2 register, or two of SSE2 or NEON, through the vector types of
# GCC and Clang. Other compilers get plain loops, which KELPY_PLAIN_LANES also selects, for testing.

from kelpy._core.support.runtime cimport i32, i64

cdef enum:
    LANES = 4  # step by it in a `while` loop: Cython's `range` needs a literal step


cdef extern from *:
    """
    #include <stdint.h>
    #if defined(__GNUC__) && !defined(KELPY_PLAIN_LANES)
      #define KELPY_LANES_INLINE static inline __attribute__((always_inline, unused))
      #ifdef __AVX2__
        #define KELPY_PARTS 1
        #define KELPY_GATHER(x, at) ((kelpy_part){(x)[(at)[0]], (x)[(at)[1]], (x)[(at)[2]], (x)[(at)[3]]})
      #else
        #define KELPY_PARTS 2
        #define KELPY_GATHER(x, at) ((kelpy_part){(x)[(at)[2 * p]], (x)[(at)[2 * p + 1]]})
      #endif
      typedef double kelpy_part __attribute__((vector_size(32 / KELPY_PARTS), aligned(8), may_alias));
      typedef long long kelpy_bits __attribute__((vector_size(32 / KELPY_PARTS), aligned(8)));
      #define KELPY_WHERE_EQUAL(a, b, x) ((kelpy_part)((kelpy_bits)((a) == (b)) & (kelpy_bits)(x)))
      #define KELPY_WHERE_ABOVE(a, b, x) ((kelpy_part)((kelpy_bits)((a) > (b)) & (kelpy_bits)(x)))
      #define KELPY_ALL(x) ((x) - (kelpy_part){0})
    #else
      #define KELPY_LANES_INLINE static CYTHON_INLINE
      #define KELPY_PARTS 4
      typedef double kelpy_part;
      #define KELPY_WHERE_EQUAL(a, b, x) ((a) == (b) ? (x) : 0.0)
      #define KELPY_WHERE_ABOVE(a, b, x) ((a) > (b) ? (x) : 0.0)
      #define KELPY_ALL(x) (x)
      #define KELPY_GATHER(x, at) (x)[(at)[p]]
    #endif
    #if KELPY_PARTS == 4
      #define KELPY_LEAST(a, b) ((a) < (b) ? (a) : (b))
    #elif defined(__AVX2__)
      #define KELPY_LEAST(a, b) __builtin_ia32_minpd256(a, b)
    #else
      #define KELPY_LEAST(a, b) ((kelpy_part)((kelpy_bits)KELPY_WHERE_ABOVE(b, a, a) \\
          | (~(kelpy_bits)((b) > (a)) & (kelpy_bits)(b))))
    #endif
    typedef struct { kelpy_part part[KELPY_PARTS]; } kelpy_lanes;
    #define KELPY_EACH(value) { \\
        kelpy_lanes result; int p; \\
        for (p = 0; p < KELPY_PARTS; p++) result.part[p] = value; \\
        return result; }
    KELPY_LANES_INLINE kelpy_lanes kelpy_all(double x) KELPY_EACH(KELPY_ALL(x))
    KELPY_LANES_INLINE kelpy_lanes kelpy_load(const double* at) KELPY_EACH(((const kelpy_part*)at)[p])
    KELPY_LANES_INLINE kelpy_lanes kelpy_add(kelpy_lanes a, kelpy_lanes b) KELPY_EACH(a.part[p] + b.part[p])
    KELPY_LANES_INLINE kelpy_lanes kelpy_mul(kelpy_lanes a, kelpy_lanes b) KELPY_EACH(a.part[p] * b.part[p])
    KELPY_LANES_INLINE kelpy_lanes kelpy_least(kelpy_lanes a, kelpy_lanes b)
        KELPY_EACH(KELPY_LEAST(a.part[p], b.part[p]))
    KELPY_LANES_INLINE kelpy_lanes kelpy_where_equal(kelpy_lanes a, kelpy_lanes b, kelpy_lanes x)
        KELPY_EACH(KELPY_WHERE_EQUAL(a.part[p], b.part[p], x.part[p]))
    KELPY_LANES_INLINE kelpy_lanes kelpy_where_above(kelpy_lanes a, kelpy_lanes b, kelpy_lanes x)
        KELPY_EACH(KELPY_WHERE_ABOVE(a.part[p], b.part[p], x.part[p]))
    KELPY_LANES_INLINE kelpy_lanes kelpy_gather(const double* x, const int32_t* at)
        KELPY_EACH(KELPY_GATHER(x, at))
    KELPY_LANES_INLINE void kelpy_store(double* at, kelpy_lanes x) {
        int p;
        for (p = 0; p < KELPY_PARTS; p++) ((kelpy_part*)at)[p] = x.part[p];
    }
    """
    ctypedef struct Lanes "kelpy_lanes":
        pass

    Lanes all_lanes "kelpy_all"(double x) noexcept nogil
    Lanes load "kelpy_load"(const double* at) noexcept nogil
    void store "kelpy_store"(double* at, Lanes x) noexcept nogil
    Lanes add "kelpy_add"(Lanes a, Lanes b) noexcept nogil
    Lanes mul "kelpy_mul"(Lanes a, Lanes b) noexcept nogil
    Lanes least "kelpy_least"(Lanes a, Lanes b) noexcept nogil
    Lanes gather "kelpy_gather"(const double* x, const i32* at) noexcept nogil  # x[at[lane]]
    Lanes where_above "kelpy_where_above"(Lanes a, Lanes b, Lanes x) noexcept nogil  # x where a > b, else 0
    Lanes where_equal "kelpy_where_equal"(Lanes a, Lanes b, Lanes x) noexcept nogil  # else 0


cdef inline i64 padded(i64 n) noexcept nogil:
    """The room that n values take, in whole lanes."""
    return (n + LANES - 1) & ~(LANES - 1)


cdef inline void increase(double* at, Lanes x) noexcept nogil:
    store(at, add(load(at), x))
