"""What every other part builds on: proteins, distograms, input checks and the estimators' base class. Not public."""
