"""A Pluto or FMComms5 as libiio sees it over the network."""
