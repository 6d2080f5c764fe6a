! The same in Fortran, with each kind of header and of argument.
#include "fpapi.h"
      program user
      implicit none
      integer check, set, code, count, codes(2), status
      integer*8 values(1), memory(PAPIF_DMEM_MAXVAL)
      character*40 name
      character*8 short

      check = PAPI_VER_CURRENT
      call PAPIF_library_init(check)
      if (check /= PAPI_VER_CURRENT) stop 1
      name = 'PAPI_L1_DCM'
      call PAPIF_event_name_to_code(name, code, check)
      if (check /= PAPI_OK .or. code /= PAPI_L1_DCM) stop 2
      call PAPIF_event_code_to_name(PAPI_TOT_CYC, name, check)
      call PAPIF_event_code_to_name(PAPI_TOT_CYC, short, check)
      if (name /= 'PAPI_TOT_CYC' .or. short /= 'PAPI_TOT') stop 3
      call PAPIF_get_dmem_info(memory, check)
      if (memory(PAPIF_DMEM_PAGESIZE) /= 4096) stop 4

      set = PAPI_NULL
      call PAPIF_create_eventset(set, check)
      call PAPIF_add_named_event(set, 'nothing  ', check)
      if (check /= PAPI_ENOEVNT) stop 5
      call PAPIF_add_named_event(set, 'io:::wchar  ', check)
      if (check == PAPI_OK) then
         count = 2
         call PAPIF_list_events(set, codes, count, check)
         call PAPIF_start(set, check)
         call PAPIF_state(set, status, check)
         if (count /= 1 .or. status /= PAPI_RUNNING) stop 6
      end if
      call PAPIF_hl_region_begin('in Fortran  ', check)
      write (*, '(i2)') 42
      flush (6)
      call PAPIF_hl_region_end('in Fortran', check)
      if (check /= PAPI_OK) stop 7
      call PAPIF_stop(set, values, check)
      if (check == PAPI_OK .and. values(1) /= 3) stop 8
      end
