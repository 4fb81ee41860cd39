"""What estimators share: base classes, the cut, explanations and channels."""
