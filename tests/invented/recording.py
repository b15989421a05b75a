"""What a tablet reports of a hand's moves: samples, tremor, faults of the device, and a moved sheet."""

import numpy as np

from tests.invented.hand import any_direction, chance
from tests.invented.tally import MARGIN_MM, REACH_MM, Disputed, require

RATES_HZ = (30, 40, 60, 60, 100, 100, 125, 133, 150, 200, 200)
LONGEST_FLICKER_S = 0.09  # from the last contact before it to the first after it
GLIDE_MM_S = 15  # the least speed of a pen that glides on through a dropout
STEADY_S = 0.1  # of contact on either side of a flicker or a dropout


class Recording:
    """The samples of one person's moves, with the faults of one tablet."""

    def __init__(self, person, is_plain):
        self.rng = rng = person.rng
        self.layout = person.layout
        self.moves = person.hand.moves
        self.rate_hz = int(rng.choice(RATES_HZ))
        self.manners = {"low_rate"} if self.rate_hz < 60 else set()
        self.burst_s = 0
        is_light, flickers, loses_samples, bursts = rng.random(4) < (0 if is_plain else 0.17)
        if bursts and self.rate_hz >= 100:
            self.burst_s = rng.uniform(0.012, 0.03)
            self.manners.add("bursts")

        self._sample(is_light)
        if person.hand.tremor_mm:
            self._shake(person.hand.tremor_mm)
        if is_light:
            self._drop_contact()
        if flickers:
            self._flicker()
        if person.tally.stray_s is not None:
            self.pressure[np.searchsorted(self.time_s, person.tally.stray_s)] = 0.02
        if loses_samples:
            self._lose_samples()

    def _sample(self, is_light):
        rng, moves = self.rng, self.moves
        self.corners_s = np.array([move.time_s[0] for move in moves])
        self.time_s = np.arange(int(moves[-1].time_s[-1] * self.rate_hz)) / self.rate_hz
        planned_s = np.concatenate([move.time_s for move in moves])
        self.points = np.interp(self.time_s, planned_s, np.concatenate([move.points for move in moves]))
        self.points += rng.uniform(0.01, 0.05) * rng.standard_normal(2 * self.time_s.size).view(complex)

        move_of_sample = np.searchsorted(self.corners_s, self.time_s, side="right") - 1
        self.in_range = np.array([move.in_range for move in moves])[move_of_sample]
        touching = np.array([move.touching for move in moves])[move_of_sample]
        usual = rng.uniform(0.05, 0.12) if is_light else rng.uniform(0.3, 0.75)
        swell = 0.25 * np.sin(rng.uniform(0.5, 1.5) * self.time_s) + rng.normal(0, 0.02, self.time_s.size)
        self.pressure = (usual * (1 + swell)).round(3) * touching

    def _shake(self, amplitude_mm):
        rng = self.rng
        phase = 2 * np.pi * rng.uniform(4, 8) * self.time_s + np.sin(rng.uniform(0.5, 2) * self.time_s)
        ellipse = np.cos(phase) + 1j * rng.uniform(0, 0.6) * np.sin(phase)
        self.points += amplitude_mm * any_direction(rng) * ellipse

    def _break_contact(self, first, count, manner):
        """Report no pressure for some samples, if the contact on both sides of them is steady."""
        steady = int(np.ceil(STEADY_S * self.rate_hz))
        if first >= steady and self.pressure[first - steady : first + count + steady].all():
            self.pressure[first : first + count] = 0
            self.manners.add(manner)

    def _drop_contact(self):
        """Lose contact for 100-300 ms at a time while gliding, over less than half of any line."""
        for move in self.moves:
            if not move.is_line:
                continue
            gone_mm = np.r_[0, abs(np.diff(move.points)).cumsum()]
            gliding_s = move.time_s[1:][np.diff(gone_mm) / np.diff(move.time_s) > GLIDE_MM_S]
            spare_mm = 0.45 * gone_mm[-1]
            for _ in range(self.rng.integers(4) if gliding_s.size else 0):
                start_s = self.rng.choice(gliding_s)
                end_s = start_s + self.rng.uniform(0.1, 0.3)
                start_mm, end_mm = np.interp([start_s, end_s], move.time_s, gone_mm)
                is_inside = start_s > move.time_s[0] + 0.07 and end_s < gliding_s[-1] - 0.07
                keeps_speed = end_mm - start_mm > GLIDE_MM_S * (end_s - start_s)
                if is_inside and keeps_speed and end_mm - start_mm < spare_mm:
                    spare_mm -= end_mm - start_mm
                    count = int((end_s - start_s) * self.rate_hz)
                    self._break_contact(np.searchsorted(self.time_s, start_s), count, "light_pen")

    def _flicker(self):
        longest = int((LONGEST_FLICKER_S - self.burst_s) * self.rate_hz) - 1
        count = int(self.time_s[-1] * self.rng.uniform(0.1, 0.6))
        for first in self.rng.integers(self.time_s.size, size=count):
            self._break_contact(first, self.rng.integers(1, longest + 1), "flicker")

    def _lose_samples(self):
        """Lose a tenth of the samples, but none that says when contact changed or where a line ended."""
        kept = self.rng.random(self.time_s.size) > 0.1
        changes = np.flatnonzero(np.diff(self.pressure > 0))
        kept[changes] = True
        kept[changes + 1] = True
        kept[np.round(self.corners_s * self.rate_hz).astype(int).clip(max=kept.size - 1)] = True
        kept[-1] = True
        self._keep(kept)
        self.manners.add("lost_samples")

    def _keep(self, kept):
        self.time_s = self.time_s[kept]
        self.points = self.points[kept]
        self.pressure = self.pressure[kept]
        self.in_range = self.in_range[kept]

    def _approach(self, touch):
        """The samples of a line, and the distance from each to its target."""
        first, last = np.searchsorted(self.time_s, touch.move.time_s[[0, -1]])
        samples = np.arange(first, last + 1)
        return samples, self.layout.gaps(self.points[samples], touch.target)

    def require_shown(self, touch):
        """Some sample with contact shows the line well within reach of its target."""
        samples, gaps = self._approach(touch)
        require(self.pressure[samples[gaps < REACH_MM - MARGIN_MM / 2]].any())

    def reached_s(self, touch):
        """When a line first comes within reach of its target. No break in contact may hide that moment."""
        samples, gaps = self._approach(touch)
        first = samples[gaps <= REACH_MM][0]
        require(self.pressure[first] > 0)
        return float(self.time_s[first])

    def move_sheet(self, touches):
        """Show the drawing as the tablet sees it when the sheet has slipped or lies upside down.

        The tapped position must fail to explain the lines: most of them end out of reach of their targets.
        """
        rng, middle = self.rng, self.layout.page / 2
        ends = np.array([touch.move.points[-1] for touch in touches])
        targets = [touch.target for touch in touches]
        is_upside_down = chance(rng, 0.3)
        for _ in range(50):
            if is_upside_down:
                shift = rng.uniform(0, 5) * any_direction(rng)
                turn = -np.exp(1j * np.radians(rng.uniform(-1, 1)))
            else:
                shift = rng.uniform(5, 15) * any_direction(rng)
                turn = np.exp(1j * np.radians(rng.uniform(-5, 5)))
            gaps = self.layout.gaps(middle + (ends - middle) * turn + shift, targets).diagonal()
            if np.mean(gaps > REACH_MM + MARGIN_MM) < 0.6:
                continue
            seen = middle + (self.points - middle) * turn + shift
            if self.layout.holds(seen[self.pressure > 0], margin_mm=0):
                self.points = seen
                self.manners.add("upside_down" if is_upside_down else "sheet_slipped")
                return
        raise Disputed

    def columns(self):
        """Time, position and pressure, as in a trace file."""
        time_s = self.time_s
        if self.burst_s:
            time_s = np.ceil(time_s / self.burst_s) * self.burst_s
        xy_mm = np.column_stack([self.points.real, self.points.imag]).round(2)
        xy_mm[~self.in_range] = np.nan
        rows = np.full(time_s.size, True)
        if not self.in_range.all():
            if chance(self.rng, 0.5):
                rows = self.in_range
                self.manners.add("no_rows_out_of_range")
            else:
                self.manners.add("nan_out_of_range")
        return time_s[rows].round(4), xy_mm[rows], self.pressure[rows]
