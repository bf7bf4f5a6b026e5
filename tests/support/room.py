"""A room with one mark in it, for tests of what a camera sees."""

import cv2
import numpy as np


def marked_sphere(pan_deg, tilt_deg):
    photo = np.zeros((1800, 3600, 3), np.uint8)
    column, row = (1800 - 10 * pan_deg) % 3600, 900 + 10 * tilt_deg
    photo[row - 3 : row + 3, np.arange(column - 3, column + 3) % 3600] = 255
    return photo


def brightest(image):
    moments = cv2.moments(image[..., 0])
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
