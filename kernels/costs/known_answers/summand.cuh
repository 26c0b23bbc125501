// The files in this folder stand in for a user's objective and rule in the known-answer tests of
// sso/continuous/mappings/known_answers.py. Calibrations store their results, so an edit that
// changes those makes every calibration invalid.
#pragma once

// It calls each function of math::, since a user's objective may call any.
DEVICE real summand(real x) {
    const real size = 1 + math::abs(x);
    const real waves = math::sin(x) * math::cos(x) + math::one_minus_cos_turns(x);
    const real slopes = math::log(size) + math::sqrt(size) + math::exp(-size) + math::expm1(x / 4);
    return math::square(x - 1) + waves + slopes + math::nearest_whole(x) / 8;
}
