constexpr real CENTRE = 1.5;
