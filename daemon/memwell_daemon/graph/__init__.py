"""How things connect: entities, links, facts and the walk over them."""
