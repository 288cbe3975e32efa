# 256 bits that move together, one for each lane: one AVX2 register, or two of SSE2 or NEON. Compilers without
# vector types get four words, which KELPY_PLAIN_LANES also selects, for testing.

from kelpy._core.support.runtime cimport u64

cdef enum:
    WORD_BITS = 64
    N_WORDS = 4
    N_LANES = 256


cdef extern from *:
    """
    #include <stdint.h>
    #if defined(__GNUC__) && !defined(KELPY_PLAIN_LANES)
      #define KELPY_BITS_INLINE static inline __attribute__((always_inline, unused))
      #ifdef __AVX2__
        #define KELPY_BITS_PARTS 1
      #else
        #define KELPY_BITS_PARTS 2
      #endif
      typedef uint64_t kelpy_bits_part
          __attribute__((vector_size(32 / KELPY_BITS_PARTS), aligned(8), may_alias));
      #define KELPY_BITS_ALL(word) ((word) | (kelpy_bits_part){0})
      #define kelpy_lowest_bit(word) __builtin_ctzll(word)
    #else
      #define KELPY_BITS_INLINE static CYTHON_INLINE
      #define KELPY_BITS_PARTS 4
      typedef uint64_t kelpy_bits_part;
      #define KELPY_BITS_ALL(word) (word)
      KELPY_BITS_INLINE int kelpy_lowest_bit(uint64_t word) {
          int place = 0, width;
          for (width = 32; width > 0; width /= 2)
              if (!(word << (64 - width))) { word >>= width; place += width; }
          return place;
      }
    #endif
    typedef struct { kelpy_bits_part part[KELPY_BITS_PARTS]; } kelpy_slice;
    #define KELPY_BITS_EACH(value) { \\
        kelpy_slice result; int p; \\
        for (p = 0; p < KELPY_BITS_PARTS; p++) result.part[p] = value; \\
        return result; }
    #define KELPY_BITS_OPERATION(name, operator) \\
        KELPY_BITS_INLINE kelpy_slice name(kelpy_slice a, kelpy_slice b) \\
            KELPY_BITS_EACH(a.part[p] operator b.part[p])
    KELPY_BITS_OPERATION(kelpy_both, &)
    KELPY_BITS_OPERATION(kelpy_either, |)
    KELPY_BITS_OPERATION(kelpy_differing, ^)
    KELPY_BITS_INLINE kelpy_slice kelpy_every_lane(int bit) KELPY_BITS_EACH(KELPY_BITS_ALL(0 - (uint64_t)bit))
    KELPY_BITS_INLINE kelpy_slice kelpy_get(const kelpy_slice* at)
        KELPY_BITS_EACH(((const kelpy_bits_part*)at)[p])
    KELPY_BITS_INLINE void kelpy_put(kelpy_slice* at, kelpy_slice x) {
        int p;
        for (p = 0; p < KELPY_BITS_PARTS; p++) ((kelpy_bits_part*)at)[p] = x.part[p];
    }
    #ifdef __AVX2__
      #include <immintrin.h>
      KELPY_BITS_INLINE int kelpy_overlap(kelpy_slice a, kelpy_slice b) {
          return !_mm256_testz_si256(_mm256_loadu_si256((__m256i*)&a), _mm256_loadu_si256((__m256i*)&b));
      }
    #else
      KELPY_BITS_INLINE int kelpy_overlap(kelpy_slice a, kelpy_slice b) {
          uint64_t words[4];
          kelpy_put((kelpy_slice*)words, kelpy_both(a, b));
          return (words[0] | words[1] | words[2] | words[3]) != 0;
      }
    #endif
    """
    ctypedef struct Bits "kelpy_slice":
        pass

    Bits both "kelpy_both"(Bits a, Bits b) noexcept nogil
    Bits either "kelpy_either"(Bits a, Bits b) noexcept nogil
    Bits differing "kelpy_differing"(Bits a, Bits b) noexcept nogil
    bint overlap "kelpy_overlap"(Bits a, Bits b) noexcept nogil  # whether any lane has both set
    Bits every_lane "kelpy_every_lane"(int bit) noexcept nogil  # which is 0 or 1

    # An assignment would copy the struct in halves, and a whole load of those stalls.
    Bits get "kelpy_get"(const Bits* at) noexcept nogil
    void put "kelpy_put"(Bits* at, Bits x) noexcept nogil

    int lowest_bit "kelpy_lowest_bit"(u64 word) noexcept nogil  # its place, in a word that is not 0
