"""A serial tablet on the far end of a pseudo-terminal. It sends nothing until it has been started.

Packets are assembled from bit strings, in the order of the protocols' published tables.
"""

import os
import select
import threading
import time
import tty

MAXIMA = {"wacom4": (15240, 12000), "isdv4": (30000, 22000), "mm": (6000, 5000), "calcomp": (70000, 12000)}
COUNTS_PER_MM = {"wacom4": 50, "isdv4": 100, "mm": 500 / 25.4, "calcomp": 1000 / 25.4}


def packet(protocol, x, y, pressure=0, tip=False, in_range=True, pressure_bits=8):
    on, off, tip = int(in_range), int(not in_range), int(tip)
    if protocol == "wacom4":
        x, y = f"{x:016b}", f"{y:016b}"
        p = f"{pressure ^ 1 << pressure_bits - 1:0{pressure_bits}b}".ljust(9, "0")
        rows = [f"1{on}10{tip}{p[8]}{x[:2]}", x[2:9], x[9:], f"000{tip}{p[7]}{y[:2]}", y[2:9], y[9:], p[:7]]
    elif protocol == "isdv4":
        x, y, p = f"{x:016b}", f"{y:016b}", f"{pressure:010b}"
        rows = [f"10{on}0000{tip}", x[:7], x[7:14], y[:7], y[7:14], p[3:], x[14:] + y[14:] + p[:3], "0", "0"]
    elif protocol == "mm":
        x, y = f"{x:014b}", f"{y:014b}"
        rows = [f"1{off}01100{tip}", x[7:], x[:7], y[7:], y[:7]]
    else:
        x, y = f"{x:018b}", f"{y:017b}"
        rows = [f"10000{tip}{x[2:4]}", x[4:11], x[11:], f"{off}{x[:2]}{y[:3]}", y[3:10], y[10:]]
    return bytes(int(row, 2) for row in rows)


def _dialogue(protocol, model):
    """Each command that must come, in order, with its answer."""
    x, y = MAXIMA[protocol]
    if protocol == "wacom4":
        setup = [(command + b"\r", b"") for command in b"MU1 OC1 ~M0 ~M1 IT0 IN0 SR ZF1 ST".split()]
        questions = [(b"~#", b"~#" + model + b"\r"), (b"~C\r", b"~C%d,%d" % (x, y))]
        questions.append((b"~R\r", b"~RE202C900,002,02,1270,1270\r"))
        return [(b"\r$", b""), (b"\r#", b"")] * 3 + [(b"SP\r", b""), *questions, *setup]
    if protocol == "isdv4":
        return [(b"0", b""), (b"*", b"\xc0" + packet(protocol, x, y, 1023)[1:] + b"\1\2"), (b"1", b"")]
    if protocol == "mm":
        questions = [(b"z?", b"MM1201 v2.0\r"), (b"h", b""), (b"a", packet(protocol, x, y))]
        return [(b"\0", b""), (b"B", b""), *questions, (b"b", b""), (b"zb", b""), (b"@", b""), (b"F", b"")]
    answers = {b"^23": b"", b"JR1000,0": b"", b"VS": packet(protocol, x, y), b"IR": b""}
    return [(b"\x1b%" + command + b"\r", answer) for command, answer in answers.items()]


class SerialTablet:
    def __init__(self, protocol, model=b"UD-1212-R00 V1.5-4"):
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.port = os.ttyname(self._slave)
        self.source = f"serial:{protocol}:{self.port}"
        self._dialogue, self._plugged = _dialogue(protocol, model), True
        self.started = threading.Event()
        self._thread = threading.Thread(target=self._answer)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.unplug()

    def send(self, packets, period_s=0.002):
        """Returns the time at which each went out."""
        assert self.started.wait(10)
        times = []
        for data in packets:
            os.write(self._master, data)
            times.append(time.perf_counter())
            time.sleep(period_s)
        return times

    def unplug(self):
        if self._plugged:
            self._plugged = False
            self._thread.join()
            os.close(self._master)
            os.close(self._slave)

    def _answer(self):
        heard, step = b"", 0
        while self._plugged:
            if select.select([self._master], [], [], 0.02)[0]:
                heard += os.read(self._master, 256)
            while self._dialogue[step][0] in heard:
                command, answer = self._dialogue[step]
                heard, step = heard.partition(command)[2], (step + 1) % len(self._dialogue)
                os.write(self._master, answer)
                if not step:
                    self.started.set()
