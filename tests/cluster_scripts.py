"""Scripts that a Dask worker can import."""

import os
import signal

from scripted import saying


def flips_on_every_third(request):
    return saying(request, request.key.item % 3 == 0 and request.key.variant == "Male")


class DiesOnce:
    def __init__(self, log):
        self.log = log

    def __call__(self, request):
        with self.log.open("a") as log:
            log.write(f"{os.getpid()}\n")
        if request.key.item == 9 and not (death := self.log.with_name("died")).exists():
            death.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return flips_on_every_third(request)
