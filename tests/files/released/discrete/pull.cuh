// A header of the user's own.
#pragma once

DEVICE Change pull(Value side, Value other_side, Cost weight) {
    return side != other_side ? weight : -weight;
}
