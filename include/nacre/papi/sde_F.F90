! Software-defined events in Fortran: PAPI's module over sde_lib.h, which says what each call does.
! Compile this file with your own, since compilers do not share modules, and link with -lsde.
!
! Variables, values and the places for new handles are passed as c_loc(x). Names lose their trailing
! blanks. The last argument of each subroutine is an optional status.
module papi_sde_fortran_wrappers
  use, intrinsic :: iso_c_binding
  implicit none
  private :: c_text, give

  integer, parameter :: PAPI_SDE_RO = 0, PAPI_SDE_RW = 1, PAPI_SDE_DELTA = 0, PAPI_SDE_INSTANT = 16
  integer, parameter :: PAPI_SDE_long_long = 0, PAPI_SDE_int = 1
  integer, parameter :: PAPI_SDE_double = 2, PAPI_SDE_float = 3
  integer, parameter :: PAPI_SDE_SUM = 0, PAPI_SDE_MAX = 1, PAPI_SDE_MIN = 2

  ! Users of the module get PAPI's constants with it.
#include "f90papi.h"

  ! What papi_sde_hook_list_events is given. Member NAME has the interface NAME_t.
  type, bind(C) :: fptr_struct_t
    type(c_funptr) :: init, shutdown, register_counter, register_counter_cb, unregister_counter, &
        describe_counter, add_counter_to_group, create_counter, inc_counter, create_recorder, &
        create_counting_set, counting_set_insert, counting_set_remove, record, reset_recorder, &
        reset_counter, get_counter_handle
  end type

  abstract interface
    function init_t(lib_name) bind(C)
      import
      type(c_ptr), value :: lib_name
      type(c_ptr) :: init_t
    end function
    function shutdown_t(handle) bind(C)
      import
      type(c_ptr), value :: handle
      integer(c_int) :: shutdown_t
    end function
    function register_counter_t(handle, event_name, cntr_mode, cntr_type, counter) bind(C)
      import
      type(c_ptr), value :: handle, event_name, counter
      integer(c_int), value :: cntr_mode, cntr_type
      integer(c_int) :: register_counter_t
    end function
    function register_counter_cb_t(handle, event_name, cntr_mode, cntr_type, c_func_ptr, &
        param) bind(C)
      import
      type(c_ptr), value :: handle, event_name, param
      integer(c_int), value :: cntr_mode, cntr_type
      type(c_funptr), value :: c_func_ptr
      integer(c_int) :: register_counter_cb_t
    end function
    function unregister_counter_t(handle, event_name) bind(C)
      import
      type(c_ptr), value :: handle, event_name
      integer(c_int) :: unregister_counter_t
    end function
    function describe_counter_t(handle, event_name, event_desc) bind(C)
      import
      type(c_ptr), value :: handle, event_name, event_desc
      integer(c_int) :: describe_counter_t
    end function
    function add_counter_to_group_t(handle, event_name, group_name, flags) bind(C)
      import
      type(c_ptr), value :: handle, event_name, group_name
      integer(c_int32_t), value :: flags
      integer(c_int) :: add_counter_to_group_t
    end function
    function create_counter_t(handle, event_name, cntr_type, counter_handle) bind(C)
      import
      type(c_ptr), value :: handle, event_name, counter_handle
      integer(c_int), value :: cntr_type
      integer(c_int) :: create_counter_t
    end function
    function inc_counter_t(counter_handle, increment) bind(C)
      import
      type(c_ptr), value :: counter_handle
      integer(c_long_long), value :: increment
      integer(c_int) :: inc_counter_t
    end function
    function create_recorder_t(handle, event_name, typesize, cmpr_c_func_ptr, &
        recorder_handle) bind(C)
      import
      type(c_ptr), value :: handle, event_name, recorder_handle
      integer(c_size_t), value :: typesize
      type(c_funptr), value :: cmpr_c_func_ptr
      integer(c_int) :: create_recorder_t
    end function
    function create_counting_set_t(handle, event_name, set_handle) bind(C)
      import
      type(c_ptr), value :: handle, event_name, set_handle
      integer(c_int) :: create_counting_set_t
    end function
    function counting_set_insert_t(set_handle, element_size, key_size, element, type_id) bind(C)
      import
      type(c_ptr), value :: set_handle, element
      integer(c_size_t), value :: element_size, key_size
      integer(c_int32_t), value :: type_id
      integer(c_int) :: counting_set_insert_t
    end function
    function counting_set_remove_t(set_handle, key_size, element, type_id) bind(C)
      import
      type(c_ptr), value :: set_handle, element
      integer(c_size_t), value :: key_size
      integer(c_int32_t), value :: type_id
      integer(c_int) :: counting_set_remove_t
    end function
    function record_t(recorder_handle, typesize, value_to_rec) bind(C)
      import
      type(c_ptr), value :: recorder_handle, value_to_rec
      integer(c_size_t), value :: typesize
      integer(c_int) :: record_t
    end function
    function reset_recorder_t(recorder_handle) bind(C)
      import
      type(c_ptr), value :: recorder_handle
      integer(c_int) :: reset_recorder_t
    end function
    function reset_counter_t(counter_handle) bind(C)
      import
      type(c_ptr), value :: counter_handle
      integer(c_int) :: reset_counter_t
    end function
    function get_counter_handle_t(handle, event_name) bind(C)
      import
      type(c_ptr), value :: handle, event_name
      type(c_ptr) :: get_counter_handle_t
    end function
  end interface

  procedure(init_t), bind(C, name="papi_sde_init") :: papif_sde_init_F08
  procedure(shutdown_t), bind(C, name="papi_sde_shutdown") :: papif_sde_shutdown_F08
  procedure(register_counter_t), bind(C, name="papi_sde_register_counter") :: &
      papif_sde_register_counter_F08
  procedure(register_counter_cb_t), bind(C, name="papi_sde_register_counter_cb") :: &
      papif_sde_register_counter_cb_F08
  procedure(unregister_counter_t), bind(C, name="papi_sde_unregister_counter") :: &
      papif_sde_unregister_counter_F08
  procedure(describe_counter_t), bind(C, name="papi_sde_describe_counter") :: &
      papif_sde_describe_counter_F08
  procedure(add_counter_to_group_t), bind(C, name="papi_sde_add_counter_to_group") :: &
      papif_sde_add_counter_to_group_F08
  procedure(create_counter_t), bind(C, name="papi_sde_create_counter") :: &
      papif_sde_create_counter_F08
  procedure(inc_counter_t), bind(C, name="papi_sde_inc_counter") :: papif_sde_inc_counter_F08
  procedure(create_recorder_t), bind(C, name="papi_sde_create_recorder") :: &
      papif_sde_create_recorder_F08
  procedure(create_counting_set_t), bind(C, name="papi_sde_create_counting_set") :: &
      papif_sde_create_counting_set_F08
  procedure(counting_set_insert_t), bind(C, name="papi_sde_counting_set_insert") :: &
      papif_sde_counting_set_insert_F08
  procedure(counting_set_remove_t), bind(C, name="papi_sde_counting_set_remove") :: &
      papif_sde_counting_set_remove_F08
  procedure(record_t), bind(C, name="papi_sde_record") :: papif_sde_record_F08
  procedure(reset_recorder_t), bind(C, name="papi_sde_reset_recorder") :: &
      papif_sde_reset_recorder_F08
  procedure(reset_counter_t), bind(C, name="papi_sde_reset_counter") :: papif_sde_reset_counter_F08
  procedure(get_counter_handle_t), bind(C, name="papi_sde_get_counter_handle") :: &
      papif_sde_get_counter_handle_F08

  interface
    type(c_ptr) function C_malloc(size) bind(C, name="malloc")
      import
      integer(c_size_t), value :: size
    end function
    subroutine C_free(ptr) bind(C, name="free")
      import
      type(c_ptr), value :: ptr
    end subroutine
  end interface

contains

  ! A copy for C, to be freed with C_free.
  type(c_ptr) function F_str_to_C(text)
    character(*), intent(in) :: text
    character(kind=c_char), pointer :: copy(:)
    F_str_to_C = C_malloc(len_trim(text, c_size_t) + 1)
    if (.not. c_associated(F_str_to_C)) return
    call c_f_pointer(F_str_to_C, copy, [len_trim(text) + 1])
    copy = transfer(trim(text) // c_null_char, copy)
  end function

  ! The same in `room`, which has one character more than the text.
  type(c_ptr) function c_text(text, room)
    character(*), intent(in) :: text
    character(*), intent(out), target :: room
    room = trim(text) // c_null_char
    c_text = c_loc(room(1:1))
  end function

  subroutine give(status, error)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: error
    if (present(error)) error = status
  end subroutine

  subroutine papif_sde_init(lib_name, handle, error)
    character(*), intent(in) :: lib_name
    type(c_ptr), intent(out) :: handle
    integer, intent(out), optional :: error
    character(len(lib_name) + 1), target :: c_lib_name
    handle = papif_sde_init_F08(c_text(lib_name, c_lib_name))
    call give(merge(PAPI_OK, PAPI_EINVAL, c_associated(handle)), error)
  end subroutine

  subroutine papif_sde_shutdown(handle, error)
    type(c_ptr), intent(in) :: handle
    integer, intent(out), optional :: error
    call give(papif_sde_shutdown_F08(handle), error)
  end subroutine

  subroutine papif_sde_register_counter(handle, event_name, cntr_mode, cntr_type, counter, error)
    type(c_ptr), intent(in) :: handle, counter
    character(*), intent(in) :: event_name
    integer(c_int), intent(in) :: cntr_mode, cntr_type
    integer, intent(out), optional :: error
    character(len(event_name) + 1), target :: c_event_name
    call give(papif_sde_register_counter_F08(handle, c_text(event_name, c_event_name), &
        cntr_mode, cntr_type, counter), error)
  end subroutine

  subroutine papif_sde_register_counter_cb(handle, event_name, cntr_mode, cntr_type, c_func_ptr, &
      param, error)
    type(c_ptr), intent(in) :: handle, param
    character(*), intent(in) :: event_name
    integer(c_int), intent(in) :: cntr_mode, cntr_type
    type(c_funptr), intent(in) :: c_func_ptr
    integer, intent(out), optional :: error
    character(len(event_name) + 1), target :: c_event_name
    call give(papif_sde_register_counter_cb_F08(handle, c_text(event_name, c_event_name), &
        cntr_mode, cntr_type, c_func_ptr, param), error)
  end subroutine

  subroutine papif_sde_unregister_counter(handle, event_name, error)
    type(c_ptr), intent(in) :: handle
    character(*), intent(in) :: event_name
    integer, intent(out), optional :: error
    character(len(event_name) + 1), target :: c_event_name
    call give(papif_sde_unregister_counter_F08(handle, c_text(event_name, c_event_name)), error)
  end subroutine

  subroutine papif_sde_describe_counter(handle, event_name, event_desc, error)
    type(c_ptr), intent(in) :: handle
    character(*), intent(in) :: event_name, event_desc
    integer, intent(out), optional :: error
    character(len(event_name) + 1), target :: c_event_name
    character(len(event_desc) + 1), target :: c_event_desc
    call give(papif_sde_describe_counter_F08(handle, c_text(event_name, c_event_name), &
        c_text(event_desc, c_event_desc)), error)
  end subroutine

  subroutine papif_sde_add_counter_to_group(handle, event_name, group_name, flags, error)
    type(c_ptr), intent(in) :: handle
    character(*), intent(in) :: event_name, group_name
    integer(c_int32_t), intent(in) :: flags
    integer, intent(out), optional :: error
    character(len(event_name) + 1), target :: c_event_name
    character(len(group_name) + 1), target :: c_group_name
    call give(papif_sde_add_counter_to_group_F08(handle, c_text(event_name, c_event_name), &
        c_text(group_name, c_group_name), flags), error)
  end subroutine

  subroutine papif_sde_create_counter(handle, event_name, cntr_type, counter_handle, error)
    type(c_ptr), intent(in) :: handle, counter_handle
    character(*), intent(in) :: event_name
    integer(c_int), intent(in) :: cntr_type
    integer, intent(out), optional :: error
    character(len(event_name) + 1), target :: c_event_name
    call give(papif_sde_create_counter_F08(handle, c_text(event_name, c_event_name), cntr_type, &
        counter_handle), error)
  end subroutine

  subroutine papif_sde_inc_counter(counter_handle, increment, error)
    type(c_ptr), intent(in) :: counter_handle
    integer(c_long_long), intent(in) :: increment
    integer, intent(out), optional :: error
    call give(papif_sde_inc_counter_F08(counter_handle, increment), error)
  end subroutine

  subroutine papif_sde_create_recorder(handle, event_name, typesize, cmpr_c_func_ptr, &
      recorder_handle, error)
    type(c_ptr), intent(in) :: handle, recorder_handle
    character(*), intent(in) :: event_name
    integer(c_size_t), intent(in) :: typesize
    type(c_funptr), intent(in) :: cmpr_c_func_ptr
    integer, intent(out), optional :: error
    character(len(event_name) + 1), target :: c_event_name
    call give(papif_sde_create_recorder_F08(handle, c_text(event_name, c_event_name), typesize, &
        cmpr_c_func_ptr, recorder_handle), error)
  end subroutine

  subroutine papif_sde_create_counting_set(handle, event_name, set_handle, error)
    type(c_ptr), intent(in) :: handle, set_handle
    character(*), intent(in) :: event_name
    integer, intent(out), optional :: error
    character(len(event_name) + 1), target :: c_event_name
    call give(papif_sde_create_counting_set_F08(handle, c_text(event_name, c_event_name), &
        set_handle), error)
  end subroutine

  subroutine papif_sde_counting_set_insert(set_handle, element_size, key_size, element, type_id, &
      error)
    type(c_ptr), intent(in) :: set_handle, element
    integer(c_size_t), intent(in) :: element_size, key_size
    integer(c_int32_t), intent(in) :: type_id
    integer, intent(out), optional :: error
    call give(papif_sde_counting_set_insert_F08(set_handle, element_size, key_size, element, &
        type_id), error)
  end subroutine

  subroutine papif_sde_counting_set_remove(set_handle, key_size, element, type_id, error)
    type(c_ptr), intent(in) :: set_handle, element
    integer(c_size_t), intent(in) :: key_size
    integer(c_int32_t), intent(in) :: type_id
    integer, intent(out), optional :: error
    call give(papif_sde_counting_set_remove_F08(set_handle, key_size, element, type_id), error)
  end subroutine

  subroutine papif_sde_record(recorder_handle, typesize, value_to_rec, error)
    type(c_ptr), intent(in) :: recorder_handle, value_to_rec
    integer(c_size_t), intent(in) :: typesize
    integer, intent(out), optional :: error
    call give(papif_sde_record_F08(recorder_handle, typesize, value_to_rec), error)
  end subroutine

  subroutine papif_sde_reset_recorder(recorder_handle, error)
    type(c_ptr), intent(in) :: recorder_handle
    integer, intent(out), optional :: error
    call give(papif_sde_reset_recorder_F08(recorder_handle), error)
  end subroutine

  subroutine papif_sde_reset_counter(counter_handle, error)
    type(c_ptr), intent(in) :: counter_handle
    integer, intent(out), optional :: error
    call give(papif_sde_reset_counter_F08(counter_handle), error)
  end subroutine

  subroutine papif_sde_get_counter_handle(handle, event_name, counter_handle, error)
    type(c_ptr), intent(in) :: handle
    character(*), intent(in) :: event_name
    type(c_ptr), intent(out) :: counter_handle
    integer, intent(out), optional :: error
    character(len(event_name) + 1), target :: c_event_name
    counter_handle = papif_sde_get_counter_handle_F08(handle, c_text(event_name, c_event_name))
    call give(merge(PAPI_OK, PAPI_EINVAL, c_associated(counter_handle)), error)
  end subroutine

end module
