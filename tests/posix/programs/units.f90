! Writes 100,000 bytes to a unit, and reads them back.
program units
  integer :: i, number
  open (10, file='data', status='new')
  do i = 1, 10000
    write (10, '(i9)') i
  end do
  close (10)
  open (10, file='data', status='old')
  do i = 1, 10000
    read (10, *) number
  end do
end program
