"""What the grid's place says when there is no collection to show."""

from lookalike_gui.state import State
from lookalike_gui.widgets.placeholder import Placeholder


def explain_emptiness(view: Placeholder, state: State) -> None:
    step = ("Open a folder…", state.folder_wanted.emit)
    if {"open", "index"} & set(state.jobs.running):
        note = "Images appear as they are indexed. The very first start takes a little longer."
        view.say("Getting ready", note)
    elif state.collection is None:
        view.say("Find look-alikes", "Open a folder of images. It is only ever read.", step)
    elif not state.up_to_date:
        view.say("Nothing is indexed yet", "", ("Index now", state.update))
    elif state.contents.problems:
        view.say("No image here can be used", "The button at the bottom right says why.", step)
    else:
        note = "Lookalike reads what cameras, microscopes, scanners and paint programs save."
        view.say("This folder has no images", note, step)
