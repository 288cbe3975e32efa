"""Asks the processor what it can run."""

cdef extern from *:
    """
    #if defined(__GNUC__) && defined(__x86_64__)
      static int kelpy_has_avx2(void) { return __builtin_cpu_supports("avx2") != 0; }
    #elif defined(_MSC_VER) && defined(_M_X64)
      #include <intrin.h>
      static int kelpy_has_avx2(void) {
          int info[4];
          __cpuid(info, 0);
          if (info[0] < 7) return 0;
          __cpuid(info, 1);
          if (!(info[2] >> 27 & 1) || (_xgetbv(0) & 6) != 6) return 0;  /* the system saves the registers */
          __cpuidex(info, 7, 0);
          return info[1] >> 5 & 1;
      }
    #else
      static int kelpy_has_avx2(void) { return 0; }
    #endif
    """
    bint kelpy_has_avx2()


def has_avx2():
    return kelpy_has_avx2()
