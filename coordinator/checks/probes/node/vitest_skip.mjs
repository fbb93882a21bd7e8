// A reporter that only leaves test files out, since `--exclude` does not reach Vitest's projects.
import path from 'node:path'
import report from './report.cjs'
import skip from './skip.cjs'

export default class {
  onInit({ projects }) {
    for (const { config } of projects) {
      const here = (file) => path.relative(config.dir || config.root, path.join(report.worktree, file))
      const files = [...skip.files].map(here).filter((file) => !file.startsWith('../'))
      config.exclude = [...config.exclude, ...files.map((file) => file.replace(/[()[\]{}!*?+@|]/g, '\\$&'))]
    }
  }
}
