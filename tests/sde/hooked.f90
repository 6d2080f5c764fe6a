! Publishes through the module's subroutines and through a hook, and prints what PAPI reads.
function papi_sde_hook_list_events(functions) result(library) bind(C)
  use papi_sde_fortran_wrappers
  implicit none
  type(fptr_struct_t) :: functions
  type(c_ptr) :: library
  procedure(init_t), pointer :: init
  procedure(create_counter_t), pointer :: create
  call c_f_procpointer(functions%init, init)
  call c_f_procpointer(functions%create_counter, create)
  library = init(F_str_to_C('fortran'))
  if (create(library, F_str_to_C('hooked'), PAPI_SDE_DELTA, c_null_ptr) /= PAPI_OK) stop 1
end function

program hooked
  use papi_sde_fortran_wrappers
  implicit none
  type(c_ptr) :: library
  type(c_ptr), target :: counter, recorder
  integer(c_int), target :: variable = 3
  integer(c_long_long) :: values(3)
  integer :: set = PAPI_NULL, error = PAPI_VER_CURRENT, refusal
  character(20) :: padded = 'variable'

  call papif_sde_init('fortran', library)
  call papif_sde_register_counter(library, padded, PAPI_SDE_DELTA, PAPI_SDE_int, c_loc(variable))
  call papif_sde_create_counter(library, 'counter', PAPI_SDE_DELTA, c_loc(counter))
  call papif_sde_create_recorder(library, 'values', 4_c_size_t, c_null_funptr, c_loc(recorder))
  call papif_sde_add_counter_to_group(library, 'variable', 'sum', PAPI_SDE_SUM)
  call papif_sde_add_counter_to_group(library, 'counter', 'sum', PAPI_SDE_SUM)
  call papif_sde_describe_counter(library, 'missing', 'text', refusal)

  call papif_library_init(error)
  call papif_create_eventset(set, error)
  call papif_add_named_event(set, 'sde:::fortran::variable', error)
  call papif_add_named_event(set, 'sde:::fortran::sum', error)
  call papif_add_named_event(set, 'sde:::fortran::values:CNT', error)
  call papif_start(set, error)
  variable = variable + 4
  call papif_sde_inc_counter(counter, 30_c_long_long)
  call papif_sde_record(recorder, 4_c_size_t, c_loc(variable))
  call papif_stop(set, values, error)
  print '(4(i0, :, 1x))', values, refusal
end program
