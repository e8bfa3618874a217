import { Module } from '@nestjs/common';
import { JobQueue } from '#queue';
import { Runtime } from '../../service/src/runtime.js';
import type { RoleApp } from '../../service/src/service.module.js';
import { SchedulerService } from './scheduler.service.js';

@Module({
  providers: [
    { provide: JobQueue, inject: [Runtime], useFactory: ({ redis }: Runtime) => new JobQueue(redis) },
    SchedulerService,
  ],
})
export class SchedulerModule {}

export const schedulerApp: RoleApp = { module: SchedulerModule, work: SchedulerService };
