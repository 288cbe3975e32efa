"""A kernel as nested boxes, for notebooks."""

from html import escape

from kelpy.kernels.parameters import Parameterized, brief

_BOX = "border:1px solid #999;border-radius:4px;padding:3px 8px;margin:3px 0;width:fit-content"


def kernel_html(kernel: Parameterized) -> str:
    settings: list[str] = []
    boxes: list[str] = []
    for name, value in kernel.get_params(deep=False).items():
        parts = value if isinstance(value, list | tuple) else [value]
        if parts and all(isinstance(part, Parameterized) for part in parts):
            boxes += map(kernel_html, parts)
        elif value is not None:
            settings.append(escape(f"{name}={brief(value)}"))
    title = f"<b>{escape(type(kernel).__name__)}</b> <code>{', '.join(settings)}</code>"
    return f'<div style="{_BOX}">{title}{"".join(boxes)}</div>'
