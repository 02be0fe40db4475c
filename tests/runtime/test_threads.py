from threadpoolctl import ThreadpoolController

from tongue_core.runtime.threads import serial_products


def test_overlapping_threads_keep_the_limit_until_the_last_has_left_and_then_lift_it():
    blas = ThreadpoolController().select(user_api="blas")

    def fewest_threads():
        return min(library["num_threads"] for library in blas.info())

    first, second = serial_products(), serial_products()
    with blas.limit(limits=2):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert fewest_threads() == 1
        second.__exit__(None, None, None)
        assert fewest_threads() == 2
