import type { ComponentChildren } from "preact";
import { formatCount } from "../lib/format";
import { useDocumentTitle } from "../lib/route";

interface SectionProps {
  title: string;
  hint?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

function Heading({ title, hint, actions, Tag }: SectionProps & { Tag: "h1" | "h2" }) {
  return (
    <div class="heading titled">
      <div>
        <Tag dir="auto">{title}</Tag>
        {hint && <div class="hint">{hint}</div>}
      </div>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

export function Page({ children, isNarrow, ...heading }: SectionProps & { isNarrow?: boolean }) {
  useDocumentTitle(heading.title);
  return (
    <div class={isNarrow ? "page narrow" : "page"}>
      <Heading {...heading} Tag="h1" />
      {children}
    </div>
  );
}

export function Card({ children, ...heading }: SectionProps) {
  return (
    <section class="card" aria-label={heading.title}>
      <Heading {...heading} Tag="h2" />
      {children}
    </section>
  );
}

export interface NavLink {
  href: string;
  name: string;
  badgeCount?: number;
}

interface NavProps {
  variant: "tabs" | "pills" | "menu";
  label: string;
  links: NavLink[];
  currentHref: string;
}

export function NavLinks({ variant, label, links, currentHref }: NavProps) {
  return (
    <nav class={variant} aria-label={label}>
      {links.map(({ href, name, badgeCount }) => (
        <a key={href} href={href} aria-current={href === currentHref ? "page" : undefined}>
          {name}
          {badgeCount ? <span class="badge">{formatCount(badgeCount)}</span> : null}
        </a>
      ))}
    </nav>
  );
}

export function Disclosure({
  title,
  children,
  isOpen,
}: {
  title: string;
  children: ComponentChildren;
  isOpen?: boolean;
}) {
  return (
    <details open={isOpen || undefined}>
      <summary>{title}</summary>
      <div class="stack">{children}</div>
    </details>
  );
}
