import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon.tsx";

interface Props {
  label: string;
  accept?: string;
  multiple?: boolean;
  onFiles: (files: File[]) => void;
  children?: ComponentChildren;
}

/** The input covers the box, so dropping, clicking and the keyboard are all the browser's own. */
export function FileDrop({ label, onFiles, children, ...rest }: Props): VNode {
  const [over, setOver] = useState(false);
  return (
    <div class="file-drop" data-over={over}>
      <input
        type="file"
        aria-label={label}
        title=""
        onDragEnter={() => setOver(true)}
        onDragLeave={() => setOver(false)}
        onDrop={() => setOver(false)}
        onChange={({ currentTarget }) => {
          onFiles([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
        }}
        {...rest}
      />
      <Icon name="upload" />
      {children ?? label}
    </div>
  );
}
