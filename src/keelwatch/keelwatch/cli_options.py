"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from keelwatch.graphs import ARGUMENTS

Input = Annotated[str, typer.Argument(metavar="INPUT", help="An image, a folder of images, a video or a bag.")]
Out = Annotated[Path, typer.Option(dir_okay=False, help="The .jsonl file to write, with one line for every frame.")]
ModelName = Annotated[str, typer.Option(help=ARGUMENTS["model"])]
Config = Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help=ARGUMENTS["config"])]
Threshold = Annotated[float | None, typer.Option(help="Least score of a detection, in place of the model's own.")]
Backend = Annotated[Literal["openvino", "onnxruntime"] | None, typer.Option(help="The library that runs the network.")]
Profile = Annotated[Literal["default", "paper"], typer.Option(help=ARGUMENTS["profile"])]
TopicName = Annotated[str | None, typer.Option(help="The image topic, for a bag that has several.")]
Fps = Annotated[float, typer.Option(min=0.001, max=1000, help="The rate of a folder of images.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace outputs that exist already.")]
Data = Annotated[Path, typer.Argument(help="Labelled images: a LabelMe, VOC, COCO or YOLO folder, or its label file.")]
Classes = Annotated[str, typer.Option(help="The classes, with commas between them. Any other label is an error.")]
