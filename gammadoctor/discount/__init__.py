"""Discounting mathematics. The first reward is undiscounted: G = r₀ + γr₁ + γ²r₂ + …"""
