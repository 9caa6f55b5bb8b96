def text_of(outputs):
    """What a reader without HTML sees of a cell's outputs."""
    parts = []
    for output in outputs:
        if output["output_type"] == "stream":
            parts.append(output["text"])
        elif output["output_type"] == "error":
            parts.append("\n".join(output["traceback"]) + "\n")
        else:
            parts.append(output["data"].get("text/plain", "") + "\n")
    return "".join(parts)
