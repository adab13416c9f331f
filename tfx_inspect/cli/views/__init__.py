"""Results as terminal text. Data enters only as `Text`, never as markup."""
