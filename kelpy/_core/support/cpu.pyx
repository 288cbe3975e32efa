"""Asks the processor what it can run."""

cdef extern from *:
    """
    #if defined(__GNUC__) && defined(__x86_64__)
      static int kelpy_has_avx2(void) { return __builtin_cpu_supports("avx2") != 0; }
    #elif defined(_MSC_VER) && defined(_M_X64)
      #include <intrin.h>
      static int kelpy_has_avx2(void) {
          enum { EAX, EBX, ECX, EDX };
          enum { FEATURES = 1, EXTENDED_FEATURES = 7 };  /* CPUID's leaves */
          enum { OSXSAVE = 1 << 27, AVX2 = 1 << 5, SAVES_XMM_AND_YMM = 6 };
          int info[4];
          __cpuid(info, 0);
          if (info[EAX] < EXTENDED_FEATURES) return 0;
          __cpuid(info, FEATURES);
          if (!(info[ECX] & OSXSAVE) || (_xgetbv(0) & SAVES_XMM_AND_YMM) != SAVES_XMM_AND_YMM) return 0;
          __cpuidex(info, EXTENDED_FEATURES, 0);
          return (info[EBX] & AVX2) != 0;
      }
    #else
      static int kelpy_has_avx2(void) { return 0; }
    #endif
    """
    bint kelpy_has_avx2()


def has_avx2():
    return kelpy_has_avx2()
