"""From the blocks of a state to a metric with its error. It knows results, but no counter."""
