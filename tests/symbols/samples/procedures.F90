! Fortran procedures of each kind.
#define PROBE(name) call probe(name // c_null_char, __LINE__)
#define EXPECT(name) call expect(name // c_null_char, __LINE__)

module probes
  use iso_c_binding
  interface
    subroutine expect(name, line) bind(c)
      import
      character(kind=c_char) :: name(*)
      integer(c_int), value :: line
    end subroutine
    subroutine probe(name, line) bind(c)
      import
      character(kind=c_char) :: name(*)
      integer(c_int), value :: line
    end subroutine
  end interface
end module

module mesh
  use probes
contains
  subroutine refine()
    EXPECT('refine'); call split_cell()
  contains
    subroutine split_cell()
      PROBE('split_cell')
    end subroutine
  end subroutine
end module

subroutine smooth()
  use mesh
  EXPECT('smooth'); call refine()
  !$omp parallel num_threads(1)
  PROBE('smooth._omp_fn.0')
  !$omp end parallel
end subroutine

program solver
  use probes
  EXPECT('solver'); call smooth()
  !$omp parallel num_threads(1)
  PROBE('solver._omp_fn.0')
  !$omp end parallel
end program
