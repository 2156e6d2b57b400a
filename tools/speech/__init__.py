"""Makes the phone recogniser's weights and dictionary. See README.md in this folder."""
