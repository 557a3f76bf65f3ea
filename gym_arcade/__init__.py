"""Fast, faithful Gymnasium environments for arcade games. Importing the package registers them."""

from gym_arcade.registration import register_all

register_all()
