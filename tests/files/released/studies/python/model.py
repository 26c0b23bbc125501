def cost(x, centre):
    return abs(x - centre).max()
