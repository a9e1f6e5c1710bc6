! Routines with and without a module.
module physics
contains
  subroutine advance(x)
    real :: x
    x = x + 1
  end subroutine
end module

subroutine relax(x)
  real :: x
  x = x / 2
end subroutine

program names
  use physics
  real :: x = 0
  do i = 1, 5
    call advance(x)
    call relax(x)
  end do
  print *, x
end program
