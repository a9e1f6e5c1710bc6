! Marks regions of a Fortran program, which `rubato run` counts and times:
!
!     use rubato_region
!     call rubato_begin("halo")
!     call exchange()
!     call rubato_end("halo")
!
! Compile this file with the program. Nothing of Rubato is linked (before glibc 2.34, link -ldl),
! and without Rubato a mark does nothing. Trailing blanks are no part of a name.
module rubato_region
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: rubato_begin, rubato_end

  interface
    type(c_funptr) function dlsym(scope, symbol) bind(c)
      import :: c_char, c_funptr, c_ptr
      type(c_ptr), value :: scope
      character(kind=c_char), intent(in) :: symbol(*)
    end function
  end interface

  abstract interface
    subroutine marker(begins, name, length) bind(c)
      import :: c_char, c_int, c_size_t
      integer(c_int), value :: begins
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine
  end interface

  ! One word, so that threads which race to look it up all store the same.
  integer(c_intptr_t), parameter :: unsought = -1
  integer(c_intptr_t), volatile, save :: address = unsought

contains

  recursive subroutine rubato_begin(name)
    character(*), intent(in) :: name
    call mark(1_c_int, name)
  end subroutine

  recursive subroutine rubato_end(name)
    character(*), intent(in) :: name
    call mark(0_c_int, name)
  end subroutine

  recursive subroutine mark(begins, name)
    integer(c_int), intent(in) :: begins
    character(*), intent(in) :: name
    procedure(marker), pointer :: recorder
    if (address == unsought) &
      address = transfer(dlsym(c_null_ptr, "rubato_mark_region" // c_null_char), address)
    if (address == 0) return
    call c_f_procpointer(transfer(address, c_null_funptr), recorder)
    call recorder(begins, name, len_trim(name, c_size_t))
  end subroutine

end module
