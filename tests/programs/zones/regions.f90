! The same region under a literal name and under one padded with blanks.
program regions
  use rubato_region
  implicit none
  character(20) :: padded = "halo"
  integer :: pass
  do pass = 1, 7
    call rubato_begin("halo") ! @begin
    call rubato_end(padded)
  end do
end program
