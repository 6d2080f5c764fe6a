program phases
  use nacre
  implicit none
  integer :: step
  do step = 1, 3
    call nacre_region_begin('step  ')
    call nacre_region_end()
  end do
  call nacre_stop()
  call nacre_region_begin('hidden')
  call nacre_region_end()
end program
