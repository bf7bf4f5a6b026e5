from itertools import groupby

import numpy as np
import pytest

from headcue.dialogue.addressee import Addressee
from support.motion import frames, hidden, moving, swinging, times, together

T = times(14)


def person(face_id, z_mm=600, x_mm=0, yaw=0):
    """Who looks at the camera, but for `yaw`."""
    towards_deg = np.degrees(np.arctan2(-x_mm, z_mm))
    return frames(T, towards_deg + yaw, face_id=face_id, x_mm=x_mm, z_mm=z_mm)


def history(*people):
    """Each addressee in turn, with the second at which they became it."""
    addressee, ids = Addressee(), []
    for poses in together(*people):
        addressee.add(poses)
        ids.append((addressee.face_id, round(poses.time_s)))
    return [next(run) for _, run in groupby(ids, lambda pair: pair[0])]


def test_the_nearest_person_who_faces_the_camera_is_chosen():
    assert history(person(0, 1100, -300), person(1, 600, 200)) == [(1, 0)]
    assert history(person(0, 600, -200, yaw=60), person(1, 650, 200)) == [(1, 0)]


def test_of_two_who_come_together_the_nearer_is_chosen_though_found_later():
    assert history(person(0, 750, 300), hidden(person(1, 600), 0, 0.3)) == [(0, 0), (1, 0)]


def test_someone_alone_may_be_far_off_but_not_turned_away():
    assert history(person(0, 3000)) == [(0, 0)]
    assert history(person(0, yaw=55)) == [(None, 0)]


def test_someone_clearly_further_off_is_not_chosen_when_the_near_person_turns_away():
    near = person(0, yaw=moving(T, 2, 70, 0.5) - moving(T, 12, 70, 0.5))
    assert history(near, person(1, 1000, 400)) == [(0, 0), (None, 5), (0, 13)]


def test_two_people_at_one_distance_do_not_take_turns():
    assert history(person(0, 600 + 60 * np.sin(T), -200), person(1, 610, 200)) == [(0, 0)]


def test_a_wide_shake_is_not_turning_away():
    assert history(person(0, yaw=swinging(T, 2, 90, 1, 5) - 45 * ((T > 2) & (T < 7)))) == [(0, 0)]


@pytest.mark.parametrize("other_mm", [620, 1000])
def test_a_short_loss_of_the_face_keeps_the_addressee(other_mm):
    assert history(hidden(person(0), 3, 4.5), person(1, other_mm, 400)) == [(0, 0)]


def test_a_new_id_in_the_same_place_is_the_same_person():
    lost, found = hidden(person(0), 3, 99), hidden(person(2), 0, 4)
    assert history(lost, found, person(1, 620, 400)) == [(0, 0), (2, 4)]


@pytest.mark.parametrize(("other_mm", "after"), [(620, [(1, 5)]), (1000, [(None, 5), (1, 9)])])
def test_after_the_addressee_leaves_someone_further_off_waits_longer(other_mm, after):
    assert history(hidden(person(0), 3, 99), person(1, other_mm, 400)) == [(0, 0), *after]


def test_someone_who_steps_clearly_nearer_takes_over_and_a_flicker_does_not():
    flicker, arrival = (
        hidden(hidden(person(1, 400, 300), 0, 2), 2.4, 99),
        hidden(person(2, 500, 400), 0, 6),
    )
    assert history(person(0, 1000), flicker, arrival) == [(0, 0), (2, 7)]


def test_without_positions_the_widest_face_is_the_nearest():
    assert history(frames(T, width_px=60), frames(T, face_id=1, width_px=120)) == [(1, 0)]
