# Helpers for loops that the compiler is to vectorise.

cdef extern from *:
    """
    #define FD_UNALIASED double* __restrict
    """
    # As a parameter: no other parameter reaches the values that are written through this one.
    ctypedef double* unaliased "FD_UNALIASED"


cdef inline double* aligned(void* memory) noexcept nogil:
    # The next start of a cache line, at most 7 values on. A vector across two lines loads twice.
    return <double*>((<size_t>memory + 63) & ~(<size_t>63))
