subroutine old()
  implicit none
  include 'f77papi.h'
  integer :: right(1 / merge(1, 0, PAPI_ENOEVNT == -7))
end subroutine

subroutine new()
  implicit none
  include 'f90papi.h'
  integer :: right(1 / merge(1, 0, PAPI_TOT_CYC == -2147483589))
end subroutine
