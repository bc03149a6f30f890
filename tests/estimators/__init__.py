"""The five names that replace scikit-learn's, as their users meet them."""
