! The same as draws.c. A row of the C interface is a column here.
program draws
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none

  interface
    integer(c_int) function mvnsim_normal_create(dim, mean, covariance, dtype, device, normal) bind(c)
      import
      integer(c_int64_t), value :: dim
      real(c_double), intent(in) :: mean(*), covariance(*)
      integer(c_int), value :: dtype
      character(kind=c_char), intent(in) :: device(*)
      type(c_ptr), intent(out) :: normal
    end function
    integer(c_int) function mvnsim_normal_sample(normal, n, seed, first, out, on_card) bind(c)
      import
      type(c_ptr), value :: normal, on_card
      integer(c_int64_t), value :: n, seed, first
      real(c_double), intent(out) :: out(*)
    end function
    integer(c_int) function mvnsim_normal_logpdf(normal, n, points, out, on_card) bind(c)
      import
      type(c_ptr), value :: normal, on_card
      integer(c_int64_t), value :: n
      real(c_double), intent(in) :: points(*)
      real(c_double), intent(out) :: out(*)
    end function
    subroutine mvnsim_normal_destroy(normal) bind(c)
      import
      type(c_ptr), value :: normal
    end subroutine
    type(c_ptr) function mvnsim_last_error() bind(c)
      import
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

  integer(c_int64_t), parameter :: p = 2, n = 3, seed = 7, first = 0
  integer(c_int), parameter :: float64 = 0
  real(c_double), parameter :: mean(p) = [0, 5], covariance(p, p) = reshape([2, 1, 1, 2], [p, p])
  real(c_double) :: x(p, n), densities(n)
  type(c_ptr) :: normal
  integer :: i

  call check(mvnsim_normal_create(p, mean, covariance, float64, "auto"//c_null_char, normal))
  call check(mvnsim_normal_sample(normal, n, seed, first, x, c_null_ptr))
  call check(mvnsim_normal_logpdf(normal, n, x, densities, c_null_ptr))
  call mvnsim_normal_destroy(normal)
  print "(3f9.4)", (x(:, i), densities(i), i = 1, n)

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    character(kind=c_char), pointer :: message(:)
    if (status == 0) return
    call c_f_pointer(mvnsim_last_error(), message, [strlen(mvnsim_last_error())])
    write (error_unit, "(*(a))") message
    error stop
  end subroutine
end program
