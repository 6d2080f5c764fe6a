! The calls of nacre.h, for Fortran. Compile this file with the program; there is nothing to link.
module nacre
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: nacre_region_begin, nacre_region_end, nacre_stop, nacre_start

  integer(c_int), parameter :: question = 1312899922
  integer(c_int), parameter :: ask_begin = 0, ask_end = 1, ask_stop = 2, ask_start = 3
  integer(c_long), save :: answer = 0

  interface
    integer(c_long) function fpathconf(descriptor, name) bind(c)
      import
      integer(c_int), value :: descriptor, name
    end function
  end interface

  abstract interface
    subroutine recorder_entry(request, name) bind(c)
      import
      integer(c_int), value :: request
      character(kind=c_char), intent(in) :: name(*)
    end subroutine
  end interface

contains

  recursive subroutine nacre_ask(request, name)
    integer(c_int), intent(in) :: request
    character(*), intent(in) :: name
    procedure(recorder_entry), pointer :: recorder
    if (answer == 0) answer = fpathconf(-1_c_int, question)
    if (answer == -1) return
    call c_f_procpointer(transfer(answer, c_null_funptr), recorder)
    call recorder(request, trim(name) // c_null_char)
  end subroutine

  recursive subroutine nacre_region_begin(name)
    character(*), intent(in) :: name
    call nacre_ask(ask_begin, name)
  end subroutine

  ! The argument of nacre_ask is a local, so that no compiler makes this a tail call.
  recursive subroutine nacre_region_end()
    character :: blank
    blank = ' '
    call nacre_ask(ask_end, blank)
  end subroutine

  subroutine nacre_stop()
    call nacre_ask(ask_stop, '')
  end subroutine

  subroutine nacre_start()
    call nacre_ask(ask_start, '')
  end subroutine
end module
