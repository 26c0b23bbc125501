struct Parameters {
    double length = 0.1;
};

struct Rule : RuleDefaults {
    real length;

    DEVICE explicit Rule(const Parameters& parameters) : length(real(parameters.length)) {}

    DEVICE real move(const Particle& p, Variable& v) const {
        return v.gbest + length * v.width * (2 * uniform(v.word[0]) - 1);
    }
};
