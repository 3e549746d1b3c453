"""The hard brush, and strokes that guide the matte."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import texture

import sanet
from sanet.inference.brush import draw_stroke, paint

NOTHING = np.zeros((900, 1200), np.uint8)
BODY = cv2.circle(NOTHING.copy(), (400, 450), 220, 1, -1) > 0
FEELER = cv2.line(NOTHING.copy(), (400, 240), (430, 90), 1, 5) > BODY
LOOSE_LEG = cv2.line(NOTHING.copy(), (800, 700), (1000, 800), 1, 5) > 0
OVER_LEG = sanet.Stroke([(797, 706), (900, 744), (1004, 798)], radius=20, guides=True)


@pytest.fixture(scope="module")
def session(model):
    shell = texture(0, *BODY.shape) // 3 + np.uint8([90, 40, 0])
    image = np.where((BODY | FEELER | LOOSE_LEG)[..., None], shell, np.uint8([225, 225, 215]))
    return model.encode(sanet.open_capture(image=image))


def test_guiding_stroke_brings_back_the_leg_and_not_the_ground(session):
    before, guided = session.predict(), session.predict(strokes=[OVER_LEG])
    hard = session.predict(strokes=[OVER_LEG._replace(guides=False)])
    painted = hard.alpha > before.alpha
    ground = painted & (cv2.dilate(np.uint8(LOOSE_LEG), np.ones((5, 5))) == 0)
    assert before.alpha[LOOSE_LEG].max() == 0
    assert hard.alpha[ground].mean() > 0.9
    for values in (guided.alpha, guided.saliency):
        assert values[LOOSE_LEG].mean() > 0.8
        assert values[ground].mean() < 0.03
    assert np.array_equal(guided.alpha[~painted], before.alpha[~painted])
    small = cv2.resize(guided.small_copy.alpha, BODY.shape[::-1])
    assert np.abs(small - guided.alpha)[painted].mean() < 0.06


def test_guiding_eraser_takes_the_feeler_and_spares_the_body(session):
    stroke = sanet.Stroke([(432, 85), (400, 228)], radius=22, erases=True, guides=True)
    before, after = session.predict().alpha, session.predict(strokes=[stroke]).alpha
    brushed = BODY & (session.predict(strokes=[stroke._replace(guides=False)]).alpha == 0)
    assert before[FEELER].mean() > 0.8 > 0.1 > after[FEELER].mean()
    assert after[brushed].mean() > 0.8


@pytest.mark.parametrize("radius", [8, 13, 27, 40])
def test_any_brush_brings_back_the_leg(session, radius):
    alpha = session.predict(strokes=[OVER_LEG._replace(radius=radius)]).alpha
    assert alpha[LOOSE_LEG].mean() > 0.7


def test_excluded_feeler_stays_out_of_the_cutout_too(session):
    alpha = session.predict(exclude=[(418, 150)]).alpha
    assert alpha[:210][FEELER[:210]].mean() < 0.05
    assert alpha[BODY].mean() > 0.98


def test_excluded_point_beside_a_kept_one_does_not_take_it(session):
    assert session.predict([(400, 450)], exclude=[(412, 450)]).alpha[450, 400] > 0.5


def test_later_stroke_wins_whichever_kind_it_is(session):
    eraser = OVER_LEG._replace(erases=True, guides=False, radius=30)
    assert session.predict(strokes=[OVER_LEG, eraser]).alpha[LOOSE_LEG].max() == 0
    assert session.predict(strokes=[eraser, OVER_LEG]).alpha[LOOSE_LEG].mean() > 0.8


@pytest.mark.parametrize("place", [(-500, -500), (0, 0), (1199, 450), (5000, 450)])
@pytest.mark.parametrize("radius", [0.2, 300])
def test_guiding_stroke_may_lie_anywhere(session, place, radius):
    stroke = sanet.Stroke([place], radius, guides=True)
    before, after = (session.predict(strokes=each).small_copy.alpha for each in ([], [stroke]))
    assert np.mean(after - before > 0.5) < 0.01  # there is only ground to find


@pytest.mark.parametrize(
    ("path", "radius"), [([], 3), ((10, 20), 3), ([(np.nan, 1)], 3), ([(1, 2)], 0), ([(1, 2)], -4)]
)
def test_bad_stroke_is_refused(session, path, radius):
    with pytest.raises(sanet.SanetError, match="a stroke has a path"):
        session.predict(strokes=[sanet.Stroke(path, radius)])


@given(st.floats(-50, 150), st.floats(-50, 150), st.floats(0.1, 60), st.booleans())
def test_stroke_paints_its_disc_and_no_more(x, y, radius, erases):
    before = np.full((50, 50), 0.5, np.float32)
    after = paint(
        before, [draw_stroke(sanet.Stroke([(x, y)], radius, erases), (50, 50), (100, 100))]
    )
    rows, columns = 2 * np.mgrid[:50, :50] + 0.5
    distance = np.hypot(columns - x, rows - y)
    assert (after[distance < radius - 4] == (not erases)).all()
    assert (after[distance > radius + 5] == 0.5).all()
